/*
 * Usage: backend.js PORT
 * /slow/ID[/MS] is answered by a timer, and /block keeps the loop busy. For each slow request it prints
 * the id, the caller's port, and when it began and ended by CLOCK_MONOTONIC.
 */
'use strict';

const fs = require('fs');
const http = require('http');

const port = Number(process.argv[2]);

function renderReport() {
	const end = Date.now() + 600;

	fs.writeFileSync('blocking', '');
	while (Date.now() < end)
		JSON.stringify({ end });
}

const server = http.createServer((request, response) => {
	const [, kind, id, delay] = request.url.split('/');
	const from = Number(process.hrtime.bigint());
	const peer = request.socket.remotePort;

	if (kind === 'block')
		renderReport();
	if (!kind.startsWith('slow')) {
		response.end('ok');
		return;
	}
	setTimeout(() => {
		response.end('ok');
		console.log(JSON.stringify({ id, port, peer, from }));
	}, Number(delay) || 15 + Number(id) % 10);
});

server.listen(port, '127.0.0.1', () => console.error('ready'));
