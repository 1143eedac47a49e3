// Usage: node perfetto.js DIRECTORY TRACE SQL...
// Loads a trace into the trace processor of Perfetto's web app, and prints a line of JSON with the
// rows of each query. A query selects one column, which json_object() makes. The processor speaks
// the RPCs of trace_processor.proto.
'use strict';
const fs = require('fs');
const path = require('path');

const APPEND_TRACE_DATA = 1, FINALIZE_TRACE_DATA = 2, QUERY_STREAMING = 3;
const STREAM_MESSAGE = 1;
const RPC = {
	sequence: 1,
	request: 2,
	traceData: 101,
	queryArgs: 103,
	appended: 201,
	result: 203
};
const ARGS_SQL = 1, RESULT_ERROR = 2, RESULT_BATCH = 3, BATCH_STRINGS = 5;
const WIRE_VARINT = 0, WIRE_BYTES = 2;

function varint(value) {
	const bytes = [];
	for (; value > 127; value >>>= 7)
		bytes.push(value & 127 | 128);
	return Buffer.from([...bytes, value]);
}

function field(number, value) {
	if (typeof value === 'number')
		return Buffer.concat([varint(number << 3 | WIRE_VARINT), varint(value)]);
	return Buffer.concat([varint(number << 3 | WIRE_BYTES), varint(value.length), value]);
}

// The values of a field of bytes, in each of some messages. The replies have no fixed-size fields.
function pick(messages, number) {
	const found = [];
	for (const message of messages) {
		let at = 0;
		const next = () => {
			let value = 0;
			for (let scale = 1;; scale *= 128) {
				value += (message[at] & 127) * scale;
				if (!(message[at++] & 128))
					return value;
			}
		};
		while (at < message.length) {
			const tag = next(), size = next();
			if ((tag & 7) !== WIRE_BYTES)
				continue;
			if (tag >> 3 === number)
				found.push(message.subarray(at, at + size));
			at += size;
		}
	}
	return found;
}

// The bundle is the script of a web worker. It gets as much of one as it needs to load its wasm.
async function startProcessor(directory) {
	class Request {
		open(method, name) {
			this.response =
				new Uint8Array(fs.readFileSync(path.join(directory, name))).buffer;
		}
		send() {
			this.status = 200;
			this.onload?.();
		}
	}
	const worker = {
		self: { location: { href: '' } },
		importScripts: () => {},
		XMLHttpRequest: Request,
		process: undefined,
		fetch: undefined,
	};
	const source = fs.readFileSync(path.join(directory, 'engine_bundle.js'), 'utf8')
			       .replace('const wasmBridge =', '$& self.bridge =');
	new Function(...Object.keys(worker), source)(...Object.values(worker));
	await worker.self.bridge.whenInitialized;

	let replies, sequence = 0;
	const port = { postMessage: bytes => replies.push(Buffer.from(bytes)) };
	worker.self.onmessage({ data: port });
	return (request, ...args) => {
		const rpc = [field(RPC.sequence, sequence++), field(RPC.request, request), ...args];
		replies = [];
		port.onmessage({ data: field(STREAM_MESSAGE, Buffer.concat(rpc)) });
		return pick([Buffer.concat(replies)], STREAM_MESSAGE);
	};
}

function succeeded(results) {
	const error = pick(results, RESULT_ERROR).join('');
	if (error)
		throw new Error(error);
	return results;
}

async function main([directory, trace, ...queries]) {
	const call = await startProcessor(directory);

	succeeded(pick(call(APPEND_TRACE_DATA, field(RPC.traceData, fs.readFileSync(trace))),
		       RPC.appended));
	call(FINALIZE_TRACE_DATA);
	for (const sql of queries) {
		const replies = call(QUERY_STREAMING,
				     field(RPC.queryArgs, field(ARGS_SQL, Buffer.from(sql))));
		const batches = pick(succeeded(pick(replies, RPC.result)), RESULT_BATCH);
		const cells = pick(batches, BATCH_STRINGS).join('').split('\0').slice(0, -1);
		console.log(JSON.stringify({ rows: cells.map(cell => JSON.parse(cell)) }));
	}
}

main(process.argv.slice(2));
