/*
 * Usage: node --allow-natives-syntax parked.js MS
 * Parks the main thread beneath functions of every tier, and a worker in a read of the FIFO "pipe",
 * which ends after as long. Each first writes what V8 says of its stack, to "main" or "worker".
 */
'use strict';

const fs = require('fs');
const path = require('path');
const threads = require('worker_threads');
const vm = require('vm');

const cell = new Int32Array(new SharedArrayBuffer(4));
const native = name => new Function('f', `return %${name}(f)`);
const [ON_STACK_OPTIMIZED, ON_STACK_BASELINE, ON_STACK_MAGLEV] = [1 << 12, 1 << 17, 1 << 19];
const HAS_MAGLEV = process.config.variables.v8_enable_maglev;
const statusOf = native('GetOptimizationStatus');
let pipe;

Error.stackTraceLimit = Infinity;

function nameOf(site) {
	const file = path.basename(site.getFileName() || '');

	return `${site.getFunctionName() || '(anonymous)'} (${file}:${site.getLineNumber() || 0})`;
}

function tell(file, error, result) {
	Error.prepareStackTrace = (_, sites) => sites.map(nameOf).reverse().join(' > ');
	fs.writeFileSync(`${file}.new`, error.stack);
	Error.prepareStackTrace = undefined;
	fs.renameSync(`${file}.new`, file);
	threads.parentPort?.postMessage('told');
	return result;
}

function checkTiers() {
	const tiers = [
		[optimized, ON_STACK_OPTIMIZED], [looping, ON_STACK_OPTIMIZED | ON_STACK_MAGLEV],
		[baseline, ON_STACK_BASELINE]
	];

	if (HAS_MAGLEV)
		tiers.push([maglev, ON_STACK_MAGLEV]);
	for (const [code, tier] of tiers) {
		if (!(statusOf(code) & tier))
			throw new Error(
				`${code.name} has the status ${statusOf(code).toString(2)}`);
	}
}

function parkMain(ms) {
	if (!ms)
		return;
	checkTiers();
	Atomics.wait(cell, 0, 0, tell('main', new Error(), ms));
	fs.writeSync(pipe, '!');
}

function inner(ms) {
	parkMain(ms);
	return ms + 1;
}

function outer(ms) {
	return inner(ms) + 1;
}

function optimized(ms) {
	return outer(ms) + 1;
}

function interpreted(ms) {
	return optimized(ms);
}

function inlinedByMaglev(ms) {
	return interpreted(ms);
}

/* The second call is described by how it differs from the first. */
function maglev(ms) {
	inlinedByMaglev(0);
	return inlinedByMaglev(ms);
}

function entry(ms) {
	return maglev(ms);
}

/* Its code is replaced within the loop, and so is not the one that the function points to. */
const looping = vm.runInThisContext(`(next, ms) => function looping() {
	for (let i = 0; i < 6; i++) {
		if (i === 2)
			%OptimizeOsr();
		next(i === 5 ? ms : 0);
	}
}`,
				    { filename: 'looping.js' })(entry, Number(process.argv[2]));

/* Native code lies between this script and its caller. Its lines end in every way. */
const FOREIGN = '/* \u{1f9f5} */\r\n\r\u2028const holder = {};\n' +
		'holder.größe = function () {\n\tnext();\n};\nholder.größe();';

function baseline() {
	const wide = 100000;

	globalThis.next = looping;
	vm.runInThisContext(FOREIGN, { filename: 'foreign.js', lineOffset: 100 });
	return wide;
}

class Interpreted {
	constructor() {
		[0].forEach(() => baseline());
	}
}

function main() {
	[parkMain, interpreted, entry].forEach(native('NeverOptimizeFunction'));
	[inner, outer, optimized, looping].forEach(native('PrepareFunctionForOptimization'));
	optimized(0);
	optimized(0);
	native('OptimizeFunctionOnNextCall')(optimized);
	optimized(0);
	if (HAS_MAGLEV) {
		[inlinedByMaglev, maglev].forEach(native('PrepareFunctionForOptimization'));
		maglev(0);
		maglev(0);
		native('OptimizeMaglevOnNextCall')(maglev);
		maglev(0);
	}
	native('CompileBaseline')(baseline);
	new Interpreted();
}

function parkWorker() {
	fs.readSync(threads.workerData, Buffer.alloc(1), 0, tell('worker', new Error(), 1));
}

if (threads.isMainThread) {
	pipe = fs.openSync('pipe', 'r+');
	process.on('uncaughtExceptionMonitor', () => fs.writeSync(pipe, '!'));
	new threads.Worker(__filename, { workerData: pipe }).on('message', main);
} else {
	parkWorker();
}
