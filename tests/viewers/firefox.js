// Usage: node firefox.js PACKAGE FILE [FUNCTION]
// Opens a file in Mozilla's profiler-cli, which is the Firefox Profiler without its page, and prints
// a line of JSON for each thread: its functions and its markers, and the lines of FUNCTION.
//
// "profiler-cli load" gives its daemon half a second to start, which a busy machine misses. So the
// daemon is started here, and asked through its socket as the other commands would ask it.
'use strict';
const { spawn } = require('child_process');
const { once } = require('events');
const fs = require('fs');
const net = require('net');
const path = require('path');
const readline = require('readline');
const { setTimeout: sleep } = require('timers/promises');

const POLL_MS = 20;
const SESSION = 'test';

const nanoseconds = ms => Math.round(ms * 1e6);

// Gives a function that sends a command, once the daemon has loaded the profile.
async function connect(daemon, directory) {
	// The daemon writes this file once it listens.
	while (!fs.existsSync(path.join(directory, `${SESSION}.json`))) {
		if (daemon.exitCode !== null || daemon.signalCode)
			throw new Error('the daemon has ended');
		await sleep(POLL_MS);
	}
	const socket = net.connect(path.join(directory, `${SESSION}.sock`));
	const lines = readline.createInterface({ input: socket })[Symbol.asyncIterator]();
	const send = async message => {
		socket.write(JSON.stringify(message) + '\n');
		const reply = JSON.parse((await lines.next()).value);
		if (reply.type === 'error')
			throw new Error(reply.error);
		return reply;
	};
	while ((await send({ type: 'status' })).type !== 'ready')
		await sleep(POLL_MS);
	return async (noun, verb, options) => {
		const command = { command: noun, subcommand: verb, ...options };
		return (await send({ type: 'command', command })).result;
	};
}

async function describeMarkers(ask, group, all) {
	const own = all.filter(marker => marker.name === group.markerName);
	const longest = await ask('marker', 'info', { marker: group.topMarkers[0].handle });
	return {
		name: group.markerName,
		total_ns: own.reduce((sum, marker) => sum + nanoseconds(marker.duration ?? 0), 0),
		category: longest.category.name,
		fields: Object.fromEntries(
			(longest.fields ?? []).map(field => [field.key, field.value])),
		stack: longest.stack?.frames.map(frame => frame.name) ?? null,
	};
}

async function describeLines(ask, func) {
	const {
		srcAnnotation: source
	} = await ask('function', 'annotate',
		      { function: func.functionHandle, annotateMode: 'src', annotateContext: '0' });
	return source.lines.map(line => ({
					source: source.filename,
					line: line.lineNumber,
					total_ns: nanoseconds(line.totalSamples),
				}));
}

async function describe(ask, thread, wanted) {
	await ask('thread', 'select', { thread: thread.threadHandle });
	const { functions } = await ask('thread', 'functions');
	const { categoryBreakdown } = await ask('thread', 'samples');
	const { byType, flatMarkers } = await ask('thread', 'markers',
						  { markerFilters: { list: true } });
	const annotated = functions.find(func => func.name === wanted);
	const markers = [];
	for (const group of byType)
		markers.push(await describeMarkers(ask, group, flatMarkers));
	return {
		name: thread.name,
		tid: thread.tid,
		cpu_ns: nanoseconds(thread.cpuMs),
		functions: functions.map(func => ({
						 name: func.name,
						 self_ns: nanoseconds(func.selfSamples),
						 total_ns: nanoseconds(func.totalSamples),
					 })),
		categories: categoryBreakdown.categories.map(
			category =>
				({ name: category.name, total_ns: nanoseconds(category.samples) })),
		markers,
		lines: annotated ? await describeLines(ask, annotated) : [],
	};
}

async function main([program, file, wanted]) {
	const directory = path.resolve(fs.mkdtempSync('session-'));
	const args = [
		path.join(program, 'dist/profiler-cli.js'), '--daemon', path.resolve(file),
		'--session', SESSION
	];
	const env = { PROFILER_CLI_SESSION_DIR: directory, PROFILER_CLI_NO_SYMBOLICATE: '1' };
	const daemon = spawn(process.execPath, args,
			     { env, stdio: ['ignore', 'ignore', 'inherit'] });
	const ended = once(daemon, 'exit');
	try {
		const ask = await connect(daemon, directory);
		const { threads } = await ask('thread', 'list');
		for (const thread of threads)
			console.log(JSON.stringify(await describe(ask, thread, wanted)));
	} finally {
		daemon.kill();
		await ended;
	}
}

main(process.argv.slice(2));
