/*
 * The profile of a part of an exported page, which has no server to ask. It follows the rules of
 * user/analysis/profiles/, and so has the figures of weft stacks wherever the page has every span.
 */
'use strict';

const MERGED_NOTE = '[merged in this page]';

/**
 * The time of the threads of one name.
 * @typedef {object} Tally
 * @property {Map<string, Map<number, number>>} waits by note, then by stack
 * @property {Map<number, number>} samples how many, by stack
 * @property {number} onCpu
 *
 * Its frames come outermost first.
 * @typedef {{comm: string, frames: StackFrame[], ns: number, isWait: boolean}} ProfileRow
 * @typedef {{thread: Thread, strip: Strip}} PageLane
 */

/**
 * @template K
 * @param {Map<K, number>} sums
 * @param {K} key
 * @param {number} more
 */
function addTo(sums, key, more) {
	sums.set(key, (sums.get(key) ?? 0) + more);
}

/** @param {string} name */
function noteFrame(name) {
	return { name, flags: FRAME.note, file: '', line: 0 };
}

class PartProfile {
	/**
	 * @param {string} kind
	 * @param {number} from
	 * @param {number} to
	 */
	constructor(kind, from, to) {
		this.kind = kind;
		this.from = from;
		this.to = to;
		/** @type {Map<string, Tally>} */
		this.tallies = new Map();
		this.metMerged = false;
	}

	/**
	 * A thread's time goes by the program that it ran then.
	 * @param {Thread} thread
	 * @param {number} time
	 */
	tallyOf(thread, time) {
		const { comm } = thread.formers?.find(former => former.until >= time) ?? thread;
		const tally = this.tallies.get(comm) ??
			      { waits: new Map(), samples: new Map(), onCpu: 0 };

		this.tallies.set(comm, tally);
		return tally;
	}

	/**
	 * The note and the stack that time off a CPU stands under; null if this kind leaves it out.
	 * @param {Strip} strip
	 * @param {number} i
	 * @param {number} state
	 * @returns {[string, number] | null}
	 */
	placeOf(strip, i, state) {
		const { kind } = this;

		if (kind === 'on-cpu' || (kind === 'wakers' && !isWait(state)))
			return null;
		if (state === UNKNOWN)
			return kind === 'wall' ? ['[unknown state]', 0] : null;
		if (strip.code(i) === MERGED)
			return [MERGED_NOTE, 0];
		if (kind !== 'wakers')
			return [
				state === RUNNABLE ? '[waiting for CPU]' : '',
				strip.detail(i, DETAIL.stack)
			];

		const waker = threadOf(strip.detail(i, DETAIL.wakerTask))?.comm ??
			      strip.tables.names[strip.detail(i, DETAIL.waker)];

		if (!waker || (strip.edges[i + 1] >= this.to && this.to < capture.to))
			return ['[no wakeup seen]', 0];
		return [`[woken by ${waker}]`, strip.detail(i, DETAIL.wakerStack)];
	}

	/** @param {PageLane} lane */
	addSpans({ thread, strip }) {
		const times = STATES.map(() => 0);

		for (let i = strip.seek(this.from); i < strip.length && strip.edges[i] < this.to;
		     i++) {
			const end = Math.min(strip.edges[i + 1], this.to);
			const tally = this.tallyOf(thread, end);

			this.metMerged = this.metMerged || strip.code(i) === MERGED;
			strip.addTimes(i,
				       (end - Math.max(strip.edges[i], this.from)) /
					       (strip.edges[i + 1] - strip.edges[i]),
				       times.fill(0), 0);
			for (let state = 0; state < times.length; state++) {
				const place = times[state] && state >= RUNNABLE &&
					      this.placeOf(strip, i, state);

				if (state < RUNNABLE)
					tally.onCpu += Math.round(times[state]);
				if (!place)
					continue;

				const stacks = tally.waits.get(place[0]) ?? new Map();

				tally.waits.set(place[0], stacks);
				addTo(stacks, place[1], Math.round(times[state]));
			}
		}
	}

	/** @param {Thread} thread */
	addSamples(thread) {
		const numbers = readDigits(thread.samples ?? '');

		for (let i = 0, time = 0; i < numbers.length; i += 2) {
			time += numbers[i];
			if (time >= this.from && time < this.to)
				addTo(this.tallyOf(thread, time).samples, numbers[i + 1], 1);
		}
	}

	/**
	 * A waker's note comes before its stack, and any other after.
	 * @param {string} note
	 * @param {number} stack
	 */
	framesOf(note, stack) {
		const frames = unfoldStack(documentData, stack).reverse();

		if (!note)
			return frames.length ? frames : [noteFrame('[no stack]')];
		return this.kind === 'wakers' ? [noteFrame(note), ...frames] :
						[...frames, noteFrame(note)];
	}

	/** The samples of a name share its time on a CPU evenly. */
	rows() {
		const lacking = documentData.page?.droppedSamples ? '[on CPU, samples left out]' :
								    '[on CPU, no samples]';
		/** @type {ProfileRow[]} */
		const rows = [];

		for (const [comm, { waits, samples, onCpu }] of this.tallies) {
			const taken = [...samples.values()].reduce((sum, count) => sum + count, 0);

			for (const [note, stacks] of waits) {
				for (const [stack, ns] of stacks)
					rows.push({
						comm,
						frames: this.framesOf(note, stack),
						ns,
						isWait: note !== '[unknown state]'
					});
			}
			if (!onCpu || (this.kind !== 'wall' && this.kind !== 'on-cpu'))
				continue;
			for (const [stack, count] of samples)
				rows.push({
					comm,
					frames: this.framesOf('', stack),
					ns: onCpu * count / taken,
					isWait: false
				});
			if (!taken)
				rows.push({
					comm,
					frames: [noteFrame(lacking)],
					ns: onCpu,
					isWait: false
				});
		}
		return rows;
	}
}

/**
 * @param {ProfileRow[]} rows
 * @returns {{nodes: number[][], names: string[]}}
 */
function flameOfRows(rows) {
	const nodes = [[0, 0, FRAME.note, 0, 0, 0]], names = ['all'];
	/** @type {Map<string, number>} */
	const places = new Map();

	for (const { comm, frames, ns, isWait: waits } of rows) {
		let place = 0;

		nodes[0][3] += ns;
		nodes[0][5] += waits ? ns : 0;
		for (const { name, flags: all } of [noteFrame(comm), ...frames]) {
			const flags = all & (FRAME.kernel | FRAME.note),
			      key = `${place} ${flags} ${name}`;

			place = places.get(key) ??
				nodes.push([place, names.push(name) - 1, flags, 0, 0, 0]) - 1;
			places.set(key, place);
			nodes[place][3] += ns;
			nodes[place][5] += waits ? ns : 0;
		}
	}
	return { nodes, names };
}

/**
 * All waits end in the scheduler, so a wait is that of the program's innermost function.
 * @param {ProfileRow} row
 */
function ownerOf({ frames, isWait: waits }) {
	const functions = frames.filter(frame => !(frame.flags & FRAME.note));
	const own = functions.filter(frame => !waits || !(frame.flags & FRAME.kernel));

	return own.pop() ?? functions.pop() ?? frames[frames.length - 1];
}

/**
 * @param {ProfileRow[]} rows
 * @returns {TableData}
 */
function functionsOfRows(rows) {
	const whole = rows.reduce((sum, row) => sum + row.ns, 0);
	/** @type {Map<string, number>} */
	const selves = new Map();
	/** @type {Map<string, number>} */
	const totals = new Map();
	const keyOf = (/** @type {StackFrame} */ frame) => `${frame.file}\n${frame.name}`;
	const columns = [
		['self_percent', 'SELF%', 'percent'],
		['self_ns', 'SELF', 'duration'],
		['total_percent', 'TOTAL%', 'percent'],
		['total_ns', 'TOTAL', 'duration'],
		['file', 'FILE', 'text'],
		['function', 'FUNCTION', 'text'],
	];

	for (const row of rows) {
		addTo(selves, keyOf(ownerOf(row)), row.ns);
		for (const key of new Set(row.frames.map(keyOf)))
			addTo(totals, key, row.ns);
	}

	const lines =
		[...totals].map(([key, total]) => ({ key, total, self: selves.get(key) ?? 0 }));

	lines.sort((a, b) => b.self - a.self || b.total - a.total);
	return {
		columns: columns.map(
			([key, title, type]) => ({ key, title, type, sparse: key === 'file' })),
		rows: lines.map(
			({ key,
			   self,
			   total }) => [100 * self / whole, self, 100 * total / whole, total,
					...key.split('\n').map(text => text || null)]),
		more: false,
	};
}

/**
 * @param {string} kind
 * @param {PageLane[]} lanes
 * @param {number} from
 * @param {number} to
 * @returns {ProfileData & Answer}
 */
function profileOfPart(kind, lanes, from, to) {
	const part = new PartProfile(kind, from, to);

	for (const lane of lanes) {
		part.addSpans(lane);
		part.addSamples(lane.thread);
	}

	const rows = part.rows(), { nodes, names } = flameOfRows(rows);
	const merged =
		'This page has merged some of these spans. Those have no stacks, and at the edges their times are estimates.';

	return {
		nodes,
		least: 0,
		table: functionsOfRows(rows),
		tables: {...documentData, names },
		notes: part.metMerged ? [merged] : [],
	};
}
