/*
 * Usage: client.js URL COUNT keep|fresh
 * Asks for URL/slow0/ID and URL/slow1/ID in turn, eight at a time. For each it prints the id, its
 * own port, and when it began and ended by CLOCK_MONOTONIC.
 */
'use strict';

const [url, count, reuse] = process.argv.slice(2);
const protocol = require(url.split(':')[0]);
const agent = new protocol.Agent({ keepAlive: reuse === 'keep', rejectUnauthorized: false });
let next = 0;

function ask() {
	const id = next++;
	const from = Number(process.hrtime.bigint());

	if (id >= Number(count))
		return;
	protocol.get(`${url}/slow${id % 2}/${id}`, { agent }, response => {
		const port = response.socket.localPort;
		const to = Number(process.hrtime.bigint());

		response.resume().on('end', () => {
			console.log(JSON.stringify({ id: String(id), port, from, to }));
			setImmediate(ask);
		});
	});
}

for (let i = 0; i < 8; i++)
	ask();
