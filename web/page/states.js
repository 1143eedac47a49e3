/* The states of threads and CPUs, and the flags of frames. page.css has the colours. */
'use strict';

/** @type {Record<string, string>} */
const STATE_WORDS = {
	user: 'user code',
	kernel: 'kernel',
	trap: 'page faults',
	irq: 'interrupts',
	softirq: 'softirqs',
	running: 'running',
	runnable: 'waiting for a CPU',
	sleep: 'asleep',
	blocked: 'blocked',
	stopped: 'stopped',
	unknown: 'unknown',
	idle: 'idle',
};
const STATES = capture.states.map(key => ({ key, words: STATE_WORDS[key] }));
const RUNNABLE = capture.states.indexOf('runnable'); /* those before it are on a CPU */
const UNKNOWN = capture.states.indexOf('unknown');

const FRAME = {
	kernel: 1,
	guessed: 4,
	note: 16
};

/**
 * One that a wakeup ends.
 * @param {number} state
 */
function isWait(state) {
	return state > RUNNABLE && state < UNKNOWN;
}

/** @param {string} key of a state, or of another colour */
function swatch(key) {
	const made = element('span', `swatch ${key}`);

	made.style.backgroundColor = `var(--${key})`;
	return made;
}

/**
 * @param {string} tag
 * @param {{ns: number, whole: number, words: string, color: string}} share
 */
function shareLine(tag, { ns, whole, words, color }) {
	const meter = element('div', 'meter');

	meter.style.width = 100 * ns / whole + '%';
	meter.style.background = `var(--${color})`;
	return element(tag, 'share', element('b', '', formatShare(ns, whole)), ' ',
		       element('span', 'time', formatDuration(ns)), ' ', words, meter);
}

/** @param {number[]} times by state */
function stateShares(times) {
	const whole = times.reduce((sum, ns) => sum + ns);
	const shares = STATES.map(
		({ key, words }, state) => ({ ns: times[state], whole, words, color: key }));

	shares.sort((a, b) => b.ns - a.ns);
	return shares.filter(share => share.ns).map(share => shareLine('div', share));
}
