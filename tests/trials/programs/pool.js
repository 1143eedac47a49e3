/*
 * Usage: pool.js PORT
 * /hash and /read are answered once libuv's worker pool has derived a key, or has read the file
 * "slow". Anything else is answered at once.
 */
'use strict';

const { pbkdf2 } = require('crypto');
const fs = require('fs');
const http = require('http');

const server = http.createServer((request, response) => {
	const answer = () => response.end('ok');

	if (request.url === '/hash')
		pbkdf2('secret', 'salt', 400000, 64, 'sha512', answer);
	else if (request.url === '/read')
		fs.readFile('slow', answer);
	else
		answer();
});

server.listen(Number(process.argv[2]), '127.0.0.1', () => console.error('ready'));
