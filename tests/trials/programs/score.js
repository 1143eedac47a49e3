/*
 * Usage: score.js REQUESTS ASKED SERVED
 * Holds the rows of 'weft requests --json' against what the client and the backends have logged.
 * Fails unless 99% of the slow requests lead to their own backend's, and none to another without a
 * label.
 */
'use strict';

const fs = require('fs');

const [requests, asked, served] = process.argv.slice(2).map(
	path => fs.readFileSync(path, 'utf8').trim().split('\n').map(line => JSON.parse(line)));

function group(rows, key) {
	const groups = new Map();

	for (const row of rows)
		groups.set(key(row), (groups.get(key(row)) || []).concat(row));
	return groups;
}

const portOf = address => Number(address.split(':').pop());
const slow = requests.filter(row => row.total_ns > 5e6);
const byParent = group(requests.filter(row => row.parent && row.total_ns > 5e6), row => row.parent);
const byPeer = group(slow.filter(row => row.role === 'server'), row => portOf(row.peer));
const truths = group(served, truth => truth.id);

/* The servers' requests at the far ends of one, and whether a link on the way was inferred. */
function leaves(row, inferred) {
	const children = byParent.get(row.id) || [];

	if (!children.length)
		return [{ row, inferred }];
	return children.flatMap(child => leaves(child, inferred || child.parent_inferred));
}

function isTruth(row, truth) {
	return row.role === 'server' && portOf(row.local) === truth.port &&
	       portOf(row.peer) === truth.peer && row.start_ns <= truth.from &&
	       truth.from <= row.start_ns + row.total_ns;
}

function judge(ask) {
	const [truth] = truths.get(ask.id);
	const front = (byPeer.get(ask.port) || [])
			      .find(row => row.start_ns >= ask.from && row.start_ns <= truth.from &&
					   row.start_ns + row.total_ns >= truth.from &&
					   portOf(row.local) === 8080);
	const ends = front ? leaves(front, false).filter(end => end.row !== front) : [];
	const wrong = ends.filter(end => end.row.role === 'server' && !isTruth(end.row, truth));

	if (wrong.length)
		return wrong.every(end => end.inferred) ? 'wrong but labelled' : 'wrong';
	if (!ends.some(end => isTruth(end.row, truth)))
		return 'nowhere';
	return ends.some(end => end.inferred) ? 'right and labelled' : 'right';
}

const counts = group(asked.map(judge), verdict => verdict);
const count = verdict => (counts.get(verdict) || []).length;

console.log([...counts.keys()].map(verdict => `${count(verdict)} ${verdict}`).join(', '));
if (count('wrong') || count('right') + count('right and labelled') < 0.99 * asked.length)
	process.exitCode = 1;
