/*
 * Usage: node --allow-natives-syntax --expose-gc churn.js COUNT
 * Makes functions of one shape, runs each once and drops it, so that the next take their places.
 * Number N is called fN, is on line N + 1 of sN.js, and runs beneath N % 8 + 1 calls of descend.
 */
'use strict';

const vm = require('vm');

const cell = new Int32Array(new SharedArrayBuffer(4));
const optimize = new Function('f', `%PrepareFunctionForOptimization(f); f(-1);
	%OptimizeFunctionOnNextCall(f); f(-1);`);

globalThis.rest = number => {
	if (number < 0)
		return;
	Atomics.wait(cell, 0, 0, 0.3);
	if (number % 25 === 0)
		gc();
	else if (number % 5 === 0)
		gc({ type: 'minor' });
};

function descend(depth, made, number) {
	return depth ? descend(depth - 1, made, number) : made(number);
}

for (let number = 1000; number < 1000 + Number(process.argv[2]); number++) {
	const made = vm.runInThisContext(`(function f${number}(n) { rest(n); })`,
					 { filename: `s${number}.js`, lineOffset: number });

	if (number % 3 === 0)
		optimize(made);
	descend(number % 8, made, number);
}
