/* The capture as html.c wrote it, and what all parts of the page share. */
'use strict';

/**
 * Times are nanoseconds since the capture began. A name is a place in names, and a stack is the
 * place in frames of its innermost frame; 0 is none.
 *
 * A piece is its duration, then its state or, if it was merged, [spans, state, ns, state, ns...].
 * On the path its task follows. In a thread, as much as applies of: CPU, stack, the name of what it
 * waited in, the waker's name, the waker's task, the waker's stack.
 * @typedef {[number, number | number[], ...number[]]} Piece
 * @typedef {{start: number, pieces: Piece[]}} Strip
 * @typedef {Strip & {task: number, pid: number, tid: number, comm: string}} Thread
 *
 * A node is [depth, name, flags, ns], depth first. Those under least ns are left out.
 * @typedef {{title: string, total: number, least: number, nodes: number[][]}} Profile
 *
 * @typedef {object} Capture
 * @property {string} title
 * @property {string} summary
 * @property {number} from
 * @property {number} to
 * @property {boolean} hasStacks
 * @property {boolean} hasLoss
 * @property {boolean} overflowed some names or stacks were left out
 * @property {string[]} states
 * @property {number[]} totals of all threads, by state
 * @property {number[][]} losses [start, end]
 * @property {number[][]} findings [name, then the task, start and end of the worst incident]
 * @property {number[][]} causes [ns, name, stack]
 * @property {Profile[]} flames
 * @property {Strip[]} paths the critical one, or none
 * @property {Strip[]} cpus
 * @property {Thread[]} threads
 * @property {number} threadCount with those that have no row
 * @property {number} pathGrain shorter spans were merged
 * @property {number} cpuGrain
 * @property {number} threadGrain
 * @property {string[]} names
 * @property {number[][]} frames [caller, name, flags]
 */

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id of an input or a select element */
function field(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/** @type {Capture} */
const capture = JSON.parse(byId('data').textContent || '');

const FRAME = {
	kernel: 1,
	guessed: 4,
	note: 16
};
const PATH_COLOR = '#c2188b';
const LOSS_COLOR = '#e11d2e';

/** @type {Record<string, [string, string]>} */
const LOOKS = {
	user: ['user code', '#2f9e62'],
	kernel: ['kernel', '#2f74d0'],
	trap: ['page faults', '#56c4dc'],
	irq: ['interrupts', '#6a3fc0'],
	softirq: ['softirqs', '#ad8ff0'],
	running: ['running', '#86b5a5'],
	runnable: ['waiting for a CPU', '#f5bd3a'],
	sleep: ['asleep', '#dbe1ea'],
	blocked: ['blocked', '#e8663d'],
	stopped: ['stopped', '#8b6b4e'],
	unknown: ['unknown', '#a3a3a3'],
	idle: ['idle', '#eef1f5'],
};
const STATES = capture.states.map(key => ({ key, words: LOOKS[key][0], color: LOOKS[key][1] }));
const RUNNABLE = capture.states.indexOf('runnable'); /* those before it are on a CPU */
const UNKNOWN = capture.states.indexOf('unknown');

/**
 * The only way by which data gets into the document: a string becomes a text node.
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);

	made.className = className;
	made.append(...children);
	return made;
}

/** @param {string} color */
function swatch(color) {
	const made = element('span', 'swatch');

	made.style.background = color;
	return made;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
	return Math.max(least, Math.min(value, most));
}

/**
 * @param {number} ns
 * @param {number} [step] the least difference that must show; by default, three digits do
 */
function formatTime(ns, step) {
	const power = clamp(Math.floor(Math.log10(ns || 1) / 3), 0, 3);
	const value = ns / 1000 ** power;
	const last = step ? Math.floor(Math.log10(step)) : Math.floor(Math.log10(ns || 1)) - 2;

	return value.toFixed(clamp(3 * power - last, 0, 3 * power)) +
	       ['ns', 'µs', 'ms', 's'][power];
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	return part && percent < 0.1 ? '<0.1%' : percent.toFixed(percent < 10 ? 1 : 0) + '%';
}

/**
 * @param {Piece} piece
 * @param {(state: number, ns: number) => void} visit
 */
function forEachState([ns, content], visit) {
	if (typeof content === 'number') {
		visit(content, ns);
		return;
	}
	for (let i = 1; i < content.length; i += 2)
		visit(content[i], content[i + 1]);
}

/**
 * @param {MouseEvent} event
 * @param {string} text empty to hide it
 */
function showTip(event, text) {
	const tip = byId('tip');

	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = '0';
	tip.style.left = clamp(event.clientX + 14, 0, innerWidth - tip.offsetWidth - 24) + 'px';
	tip.style.top = clamp(event.clientY + 18, 0, innerHeight - tip.offsetHeight - 4) + 'px';
}

/** A row of the timeline. */
class Lane {
	/**
	 * @param {string} label
	 * @param {Strip} strip
	 * @param {Thread} [thread]
	 */
	constructor(label, strip, thread) {
		this.label = label;
		this.thread = thread;
		this.pieces = strip.pieces;
		/** Piece i lasts from edges[i] to edges[i + 1]. */
		this.edges = new Float64Array(strip.pieces.length + 1);
		this.times = STATES.map(() => 0);
		/** @type {number[][]} the [start, end] of its times on the critical path */
		this.critical = [];

		this.edges[0] = strip.start;
		strip.pieces.forEach((piece, i) => {
			this.edges[i + 1] = this.edges[i] + piece[0];
			forEachState(piece, (state, ns) => this.times[state] += ns);
		});
		this.total = this.edges[strip.pieces.length] - strip.start;
		this.onCpu = this.times.slice(0, RUNNABLE).reduce((sum, ns) => sum + ns);
	}

	get name() {
		return this.thread?.tid ? `${this.label} (tid ${this.thread.tid})` : this.label;
	}

	/**
	 * The first piece that ends after a time, or their count.
	 * @param {number} time
	 */
	seek(time) {
		let low = 0, high = this.pieces.length;

		while (low < high) {
			const middle = (low + high) >> 1;

			if (this.edges[middle + 1] > time)
				high = middle;
			else
				low = middle + 1;
		}
		return low;
	}

	/**
	 * @param {number} time
	 * @returns {Spot | null}
	 */
	at(time) {
		const index = this.seek(time);

		return index < this.pieces.length && this.edges[index] <= time ?
			       new Spot(this, index) :
			       null;
	}
}

/** One piece of a lane. */
class Spot {
	/**
	 * @param {Lane} lane
	 * @param {number} index
	 */
	constructor(lane, index) {
		const piece = lane.pieces[index];
		const [ns, content, cpu = -1, stack = 0, place = 0, waker = 0, wakerTask = 0,
		       wakerStack = 0] = piece;

		this.lane = lane;
		this.index = index;
		this.piece = piece;
		this.ns = ns;
		this.start = lane.edges[index];
		this.end = lane.edges[index + 1];
		this.spans = typeof content === 'number' ? 1 : content[0];
		this.state = typeof content === 'number' ? content : -1;
		this.cpu = lane.thread ? cpu : -1;
		this.stack = stack;
		this.place = capture.names[place];
		this.waker = capture.names[waker];
		this.wakerLane = laneOfTask.get(wakerTask);
		this.wakerStack = wakerStack;
	}

	get words() {
		if (this.state < 0)
			return `${this.spans.toLocaleString('en')} merged spans`;
		return STATES[this.state].words + (this.place && ` in ${this.place}`);
	}

	/** The thread's own piece, for one of a CPU or of the path. */
	inThread() {
		const middle = (this.start + this.end) / 2;

		if (this.lane === pathLane)
			return laneOfTask.get(this.piece[2])?.at(middle);
		if (this.lane.thread || this.state < 0 || this.state >= RUNNABLE)
			return null;
		return threadLanes.map(lane => lane.at(middle))
			.find(spot => spot && spot.state < RUNNABLE &&
				      cpuLanes[spot.cpu] === this.lane);
	}
}

const cpuLanes = capture.cpus.map((strip, cpu) => new Lane(`CPU ${cpu}`, strip));
const threadLanes = capture.threads.map(thread => new Lane(thread.comm, thread, thread));
const laneOfTask = new Map(threadLanes.map(lane => [lane.thread?.task, lane]));
const pathLane = capture.paths.length ? new Lane('Critical path', capture.paths[0]) : null;

pathLane?.pieces.forEach((piece, i) => {
	const critical = laneOfTask.get(piece[2])?.critical || [];
	const last = critical[critical.length - 1];

	if (last?.[1] === pathLane.edges[i])
		last[1] = pathLane.edges[i + 1];
	else
		critical.push([pathLane.edges[i], pathLane.edges[i + 1]]);
});
