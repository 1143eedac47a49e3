/* A row's pieces, read from the text that user/export/html/piece.h describes. */
'use strict';

const MERGED = STATES.length;
const GAP = MERGED + 1;
const CODES = 16;

const DETAIL = {
	call: 0,
	result: 1,
	task: 2,
	cpu: 3,
	stack: 4,
	waker: 5,
	wakerTask: 6,
	wakerStack: 7,
	holder: 8,
	held: 9,
	nextHolder: 10,
	nextHeld: 11,
	inner: 12,
	cause: 13,
	flags: 14,
	device: 15,
};
const PIECE = {
	continued: 1,
	mixed: 2
};

/** @typedef {{name: string, flags: number, file: string, line: number}} StackFrame */

/**
 * Innermost first.
 * @param {Tables} tables
 * @param {number} stack
 */
function unfoldStack({ names, frames }, stack) {
	/** @type {StackFrame[]} */
	const list = [];

	for (let at = stack; at; at = frames[at][0]) {
		const [, name, flags, file, line] = frames[at];

		list.push({ name: names[name], flags, file: names[file], line });
	}
	return list;
}

/** @param {string} text */
function readDigits(text) {
	const [zero, forBackslash, backslash] = [...'?>\\'].map(digit => digit.charCodeAt(0));
	const numbers = new Float64Array(text.length);
	let count = 0, scale = 1;

	for (let i = 0; i < text.length; i++) {
		const code = text.charCodeAt(i);
		const digit = (code === forBackslash ? backslash : code) - zero;

		numbers[count] += digit % 32 * scale;
		scale = digit < 32 ? 1 : scale * 32;
		count += Number(digit < 32);
	}
	return numbers.slice(0, count);
}

/** @param {number} mask */
function countBits(mask) {
	let count = 0;

	for (let rest = mask; rest; rest &= rest - 1)
		count++;
	return count;
}

class Strip {
	/**
	 * @param {StripData} data
	 * @param {Tables} tables
	 */
	constructor(data, tables) {
		const numbers = readDigits(data.pieces);
		const most = numbers.length >> 1;
		let at = 0, task = 0, cpu = 0;

		this.tables = tables;
		this.numbers = numbers;
		this.length = 0;
		/** Piece i lasts from edges[i] to edges[i + 1]. */
		this.edges = new Float64Array(most + 1).fill(data.start, 0, 1);
		/** Where its numbers begin, and where its details do. */
		this.heads = new Uint32Array(most);
		this.details = new Uint32Array(most);
		this.tasks = new Uint32Array(most);
		this.cpus = new Uint16Array(most);

		while (at < numbers.length) {
			const i = this.length++, head = numbers[at];
			const count = head % CODES === MERGED ? countBits(numbers[at + 2]) : 1;
			let ns = 0;

			this.heads[i] = at;
			at += head % CODES === MERGED ? 3 : 1;
			for (const end = at + count; at < end; at++)
				ns += numbers[at];
			this.edges[i + 1] = this.edges[i] + ns;
			this.details[i] = at;
			this.tasks[i] = task ^= this.detail(i, DETAIL.task);
			this.cpus[i] = cpu ^= this.detail(i, DETAIL.cpu);
			at += countBits(head / CODES | 0);
		}
		this.start = data.start;
		this.end = this.edges[this.length];
	}

	/**
	 * A state, MERGED or GAP.
	 * @param {number} i
	 */
	code(i) {
		return this.numbers[this.heads[i]] % CODES;
	}

	/**
	 * @param {number} i
	 * @param {number} which
	 */
	detail(i, which) {
		const mask = this.numbers[this.heads[i]] / CODES | 0;

		return mask >> which & 1 ?
			       this.numbers[this.details[i] + countBits(mask & (1 << which) - 1)] :
			       0;
	}

	/**
	 * Whose time a piece of a CPU or of a path is; 0 if it is not one thread's.
	 * @param {number} i
	 */
	task(i) {
		return this.detail(i, DETAIL.flags) & PIECE.mixed ? 0 : this.tasks[i];
	}

	/**
	 * Adds a piece's time in each state, times a factor, to some sums.
	 * @param {number} i
	 * @param {number} factor
	 * @param {Float64Array | number[]} sums
	 * @param {number} first the place of the first state's
	 */
	addTimes(i, factor, sums, first) {
		const code = this.code(i);
		let at = this.heads[i] + 3;

		if (code < MERGED)
			sums[first + code] += factor * (this.edges[i + 1] - this.edges[i]);
		for (let mask = code === MERGED ? this.numbers[at - 1] : 0; mask; mask &= mask - 1)
			sums[first + 31 - Math.clz32(mask & -mask)] += factor * this.numbers[at++];
	}

	/**
	 * The first piece that ends after a time, or their count.
	 * @param {number} time
	 */
	seek(time) {
		let low = 0, high = this.length;

		while (low < high) {
			const middle = (low + high) >> 1;

			if (this.edges[middle + 1] > time)
				high = middle;
			else
				low = middle + 1;
		}
		return low;
	}

	/** @param {number} time */
	at(time) {
		const i = this.seek(time);

		return i < this.length && this.edges[i] <= time && this.code(i) !== GAP ?
			       new Piece(this, i) :
			       null;
	}
}

/** @type {WeakMap<StripData, Strip>} */
const readStrips = new WeakMap();

/**
 * A page has thousands, and reads only those that are looked at.
 * @param {StripData} data
 * @param {Tables} tables
 */
function stripOf(data, tables) {
	const strip = readStrips.get(data) ?? new Strip(data, tables);

	readStrips.set(data, strip);
	return strip;
}

/** One span, or several that were merged. */
class Piece {
	/**
	 * @param {Strip} strip
	 * @param {number} i
	 */
	constructor(strip, i) {
		const number = (/** @type {number} */ which) => strip.detail(i, which);
		const name = (/** @type {number} */ which) => strip.tables.names[number(which)];

		this.index = i;
		this.start = strip.edges[i];
		this.end = strip.edges[i + 1];
		this.ns = this.end - this.start;
		this.state = strip.code(i);
		this.spans = this.state === MERGED ? strip.numbers[strip.heads[i] + 1] : 1;
		this.times = STATES.map(() => 0);
		strip.addTimes(i, 1, this.times, 0);
		this.isContinued = !!(number(DETAIL.flags) & PIECE.continued);
		this.task = strip.task(i);
		/** -1 if it is not known. */
		this.cpu = strip.cpus[i] - 1;

		this.call = name(DETAIL.call);
		this.result = Piece.result(number(DETAIL.result));
		this.inner = name(DETAIL.inner);
		this.device = name(DETAIL.device);
		this.cause = name(DETAIL.cause);
		this.stack = unfoldStack(strip.tables, number(DETAIL.stack));
		this.waker = name(DETAIL.waker);
		this.wakerTask = number(DETAIL.wakerTask);
		this.wakerStack = unfoldStack(strip.tables, number(DETAIL.wakerStack));
		this.holders = [
			{ name: name(DETAIL.holder), ns: number(DETAIL.held) || this.ns },
			{ name: name(DETAIL.nextHolder), ns: number(DETAIL.nextHeld) },
		].filter(holder => holder.name);
	}

	/**
	 * The detail counts from 1: 0, -1, 1, -2 and so forth.
	 * @param {number} number
	 */
	static result(number) {
		if (!number)
			return null;
		return number % 2 ? (number - 1) / 2 : -number / 2;
	}

	/** As in "blocked in fsync(/data/journal) on vda". */
	get words() {
		if (this.state === MERGED)
			return `${formatCount(this.spans)} merged spans`;

		const place = [this.inner, this.call].filter(each => each).join(' during ');
		const lead = place && this.state < RUNNABLE ? 'running' : STATES[this.state].words;

		return lead + (place && ` in ${place}`) + (this.device && ` on ${this.device}`);
	}
}
