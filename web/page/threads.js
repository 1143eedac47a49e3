/* The threads and CPUs that have rows, and what is said of a thread wherever it appears. */
'use strict';

/** A row of the timeline. */
class Lane {
	/**
	 * @param {string} label
	 * @param {{thread?: Thread, cpu?: number}} of
	 */
	constructor(label, { thread, cpu }) {
		this.label = label;
		this.thread = thread;
		this.cpu = cpu;
		/** @type {StripData | null} */
		this.data = null;
		/** @type {Loaded | null} what that is a part of */
		this.loaded = null;
	}

	get strip() {
		return this.data && this.loaded && stripOf(this.data, this.loaded.tables);
	}
}

const roll = {
	/** @type {Map<number, Lane>} by task */
	threads: new Map(),
	/** @type {Map<number, Lane>} */
	cpus: new Map(),
	/** @type {number[][]} */
	losses: [],
	/** @type {string[]} */
	names: [],
	/** @type {Record<number, string>} those that only the whole capture can tell */
	processNames: {},
	/** Grows with each change. */
	version: 0,
	isComplete: false,

	/** @param {RollData & Answer} data */
	take(data) {
		const { cpus } = this;

		for (const thread of data.threads) {
			const lane = this.threads.get(thread.task) ?? new Lane('', {});

			lane.thread = thread;
			this.threads.set(thread.task, lane);
		}
		this.cpus = new Map(data.cpus.map(
			cpu => [cpu, cpus.get(cpu) ?? new Lane(`CPU ${cpu}`, { cpu })]));
		this.losses = data.losses;
		this.names = data.tables.names;
		this.isComplete = data.read === data.parts;
		this.name(this.processNames);
	},

	/** @param {Record<number, string>} processNames */
	name(processNames) {
		this.processNames = processNames;
		for (const [task, lane] of this.threads)
			lane.label = processNames[task] ?? lane.thread?.name ?? '';
		this.version++;
	},
};

/** @param {number} task */
function threadOf(task) {
	return roll.threads.get(task)?.thread;
}

/**
 * As in "cc1 lvm.c (tid 7674)".
 * @param {number} task
 */
function threadName(task) {
	const lane = roll.threads.get(task);

	if (!lane?.thread)
		return 'a thread that has no row here';
	return lane.thread.tid ? `${lane.label} (tid ${lane.thread.tid})` : lane.label;
}

/**
 * That of its process.
 * @param {Thread} thread
 */
function commandOf(thread) {
	return roll.names[thread.command || threadOf(thread.process)?.command || 0];
}

/** @param {Thread} thread */
function parentName(thread) {
	return threadOf(thread.parent) ? threadName(thread.parent) : roll.names[thread.parentName];
}

/** @param {Thread} thread */
function describeLife(thread) {
	const length = formatDuration(thread.end - thread.start);

	if (thread.born && thread.dead)
		return `lived ${length}`;
	return roll.isComplete ? `lived at least ${length}` : 'its life is still being read';
}

/**
 * Those whose name has the text, or whose id it is. If there are none, those whose command has it.
 * @param {string} text
 */
function matchingLanes(text) {
	const word = text.trim().toLowerCase();
	const lanes = [...roll.threads.values()];
	const has = (/** @type {string} */ name) => name.toLowerCase().includes(word);
	const named = lanes.filter(
		({ label, thread }) => thread &&
				       (has(label) || has(thread.comm) ||
					[thread.pid, thread.tid].some(id => String(id) === word)));

	return named.length ? named :
			      lanes.filter(({ thread }) => thread && has(commandOf(thread)));
}
