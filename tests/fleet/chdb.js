// Usage: chdb.js DIRECTORY PORT
// Puts as much of ClickHouse's HTTP interface as weft uses before the current engine, which is embedded.
'use strict';

const fs = require('fs');
const http = require('http');
const zlib = require('zlib');
const { Session } = require('chdb');

const [directory, port] = process.argv.slice(2);
const session = new Session(`${directory}/data`);

function run(parameters, body) {
	const insert = parameters.get('query');

	for (const [name, value] of parameters) {
		if (name !== 'query' && name !== 'wait_end_of_query')
			session.query(`SET ${name} = ${value}`);
	}
	if (!insert)
		return session.query(body.toString(), 'TabSeparated');
	fs.writeFileSync(`${directory}/rows`, body);
	return session.query(insert.replace(/FORMAT \w+$/, `FROM INFILE '${directory}/rows' $&`));
}

function answer(request, response, body) {
	try {
		const parameters = new URL(request.url, 'http://localhost').searchParams;
		const isPacked = request.headers['content-encoding'] === 'gzip';

		response.end(run(parameters, isPacked ? zlib.gunzipSync(body) : body));
	} catch (error) {
		response.statusCode = 500;
		response.end(error.message);
	}
}

http.createServer((request, response) => {
	    const chunks = [];

	    request.on('data', chunk => chunks.push(chunk));
	    request.on('end', () => answer(request, response, Buffer.concat(chunks)));
    }).listen(Number(port), '127.0.0.1');
