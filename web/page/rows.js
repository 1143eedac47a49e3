/* Which rows the timeline has, in which order, where they are, and their names. */
'use strict';

const AXIS = 22;
const ROW = 20;
const FEW_THREADS = 16;

const NO_PATH = new Lane(SELECTED_PATH, {});

class Rows {
	constructor() {
		this.scroller = byId('scroller');
		/** @type {Lane[]} the paths, which do not scroll */
		this.pinned = [];
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {Map<Lane, number>} */
		this.places = new Map();
		/** @type {Lane[]} the threads that pass the filter, in order */
		this.matching = [];
		/** @type {unknown[]} what that list was made from */
		this.basis = [];
		/** @type {Map<Lane, HTMLElement>} */
		this.names = new Map();
		/** @type {Lane | undefined} under the pointer; it stays there as others come and go */
		this.anchor = undefined;
		/** The tasks to scroll into view, and to the top, once they have rows. */
		this.wanted = 0;
		this.wantedAtTop = 0;

		this.scroller.onscroll = () => {
			const top = this.lanes[Math.round(this.scroller.scrollTop / ROW)]
					    ?.thread?.task ??
				    0;

			address.amend({ top: this.scroller.scrollTop ? top : 0 });
		};
	}

	/** The height of what does not scroll. */
	get top() {
		return AXIS + this.pinned.length * ROW + 1;
	}

	get order() {
		if (['process', 'cpu', 'path', 'alone'].includes(address.place.order))
			return address.place.order;
		if (roll.threads.size <= FEW_THREADS)
			return 'process';
		return overview.criticalPath ? 'path' : 'cpu';
	}

	/** Threads that never ran come last, unless they are on the path. */
	sort() {
		const { order } = this, { filter } = address.place;
		const path = order === 'alone' ? selection.path ?? overview.criticalPath :
						 overview.criticalPath;
		const basis = [roll.version, filter, order, path];
		const joins = (/** @type {Thread} */ thread) =>
			path?.stretches.get(thread.task)?.[0][0] ?? Infinity;
		/** @type {Record<string, (thread: Thread) => number>} */
		const ranks = {
			process: thread => thread.onCpu ? thread.process : Infinity,
			cpu: thread => -thread.onCpu,
			path: thread => Math.min(joins(thread),
						 thread.onCpu ? capture.to : Infinity),
			alone: joins,
		};

		if (basis.every((each, i) => each === this.basis[i]) ||
		    (order === 'alone' && selection.why.pending))
			return;
		this.basis = basis;

		const ranked = matchingLanes(filter).flatMap(lane => lane.thread ? [{
								     lane,
								     task: lane.thread.task,
								     rank: ranks[order](lane.thread)
							     }] :
										   []);
		const kept = order === 'alone' && path ?
				     ranked.filter(({ rank }) => rank < Infinity) :
				     ranked;

		this.matching = kept.sort((a, b) => a.rank - b.rank || a.task - b.task)
					.map(({ lane }) => lane);
	}

	/** A thread has a row while some of its life is in view. */
	arrange() {
		const { from, to, task, filter } = address.place;
		const anchor = this.anchor ?? this.inView(0)[0],
		      anchorY = anchor && this.yOf(anchor);
		const isAlive = (/** @type {Lane} */ { thread }) =>
			thread && (thread.task === task ||
				   (thread.start < to && (!thread.dead || thread.end > from)));
		const { scroller } = this, wasAtTop = !scroller.scrollTop && !this.anchor;
		const selected = roll.threads.get(task);

		this.sort();
		this.pinned = [
			...overview.criticalPath ? [overview.criticalPath.lane] : [],
			selection.path?.lane ?? NO_PATH
		];
		this.lanes = [
			...filter.trim() || this.order === 'alone' ? [] : roll.cpus.values(),
			...this.matching.filter(isAlive)
		];
		if (selected && this.order === 'alone' && !this.lanes.includes(selected))
			this.lanes.push(selected);
		this.places = new Map(this.lanes.map((lane, row) => [lane, row]));
		byId('extent').style.height = this.top + this.lanes.length * ROW + 'px';
		if (anchor && !wasAtTop && Math.abs(this.yOf(anchor) - anchorY) >= 1)
			scroller.scrollTop += this.yOf(anchor) - anchorY;
		this.scrollToWanted();
	}

	scrollToWanted() {
		const { scroller } = this;
		const topY = this.yOfTask(this.wantedAtTop);

		if (!Number.isNaN(topY)) {
			scroller.scrollTop += topY - this.top;
			this.wantedAtTop = 0;
		}

		const y = this.yOfTask(this.wanted);

		if (y < this.top || y > scroller.clientHeight - ROW)
			scroller.scrollTop += y - (this.top + scroller.clientHeight) / 2;
		if (!Number.isNaN(y))
			this.wanted = 0;
	}

	/**
	 * NaN for one that has no row.
	 * @param {Lane} lane
	 */
	yOf(lane) {
		if (this.pinned.includes(lane))
			return AXIS + this.pinned.indexOf(lane) * ROW;
		return this.top + (this.places.get(lane) ?? NaN) * ROW - this.scroller.scrollTop;
	}

	/** @param {number} task */
	yOfTask(task) {
		const lane = roll.threads.get(task);

		return lane ? this.yOf(lane) : NaN;
	}

	/**
	 * @param {number} y
	 * @returns {Lane | undefined}
	 */
	at(y) {
		if (y < this.top)
			return this.pinned[Math.floor((y - AXIS) / ROW)];
		return this.lanes[Math.floor((y - this.top + this.scroller.scrollTop) / ROW)];
	}

	/** @param {number} margin so many more on each side */
	inView(margin) {
		const { scrollTop, clientHeight } = this.scroller;

		return this.lanes.slice(Math.max(Math.floor(scrollTop / ROW) - margin, 0),
					Math.ceil((scrollTop + clientHeight - this.top) / ROW) +
						margin);
	}

	/** @param {Lane} lane */
	stripOf(lane) {
		return [overview.criticalPath, selection.path]
			       .find(path => path?.lane === lane)
			       ?.strip ??
		       lane.strip;
	}

	/**
	 * Selects the thread below or above the selected one.
	 * @param {number} by
	 */
	step(by) {
		const threads = this.lanes.filter(lane => lane.thread);
		const here = threads.findIndex(lane => lane.thread?.task === address.place.task);
		const next = here < 0 ? this.inView(0).find(lane => lane.thread) :
					threads[here + by];

		if (next?.thread)
			reveal({ task: next.thread.task }, 'pan');
	}

	/** @param {Lane} lane */
	makeName(lane) {
		const made = element('div', this.pinned.includes(lane) ? 'pinned' : '',
				     element('span', 'name'),
				     element('span', 'quiet', String(lane.thread?.tid || '')));

		if (!lane.thread)
			return made;
		made.classList.add('thread');
		made.onclick = () => lane.thread && select({ task: lane.thread.task });
		made.onpointermove = event => showTip(event, threadTip(lane.thread?.task ?? 0));
		made.onpointerleave = hideTip;
		return made;
	}

	/** They are elements, so that they can be read, copied and clicked. */
	showNames() {
		const shown = new Set([...this.pinned, ...this.inView(0)]);

		for (const [lane, name] of this.names) {
			if (!shown.has(lane)) {
				name.remove();
				this.names.delete(lane);
			}
		}
		for (const lane of shown) {
			const name = this.names.get(lane) ??
				     byId('names').appendChild(this.makeName(lane));
			const label = /** @type {Element} */ (name.firstChild);

			this.names.set(lane, name);
			if (label.textContent !== lane.label)
				label.textContent = lane.label;
			name.style.top = this.yOf(lane) + 'px';
			name.classList.toggle('selected', lane.thread?.task === address.place.task);
		}
	}

	/** Why no thread has a row; empty if one has. */
	describeAbsence() {
		if (this.lanes.some(lane => lane.thread))
			return '';
		if (!roll.isComplete)
			return 'Reading the capture…';
		if (!roll.threads.size)
			return capture.filter ?
				       `No thread in this range matches${capture.filter}.` :
				       'No thread was recorded in this range.';
		if (!this.matching.length)
			return `No thread's name, id or command has "${
				address.place.filter.trim()}".`;
		return 'None of these threads lives in this part of the timeline.';
	}
}

/** @param {number} task */
function threadTip(task) {
	const thread = threadOf(task);
	const most = 200;

	if (!thread)
		return threadName(task);

	const command = commandOf(thread), parent = parentName(thread);

	return [
		`${threadName(task)}, ${describeLife(thread)}`,
		command.length > most ?
			`${command.slice(0, most / 2)} … ${command.slice(-most / 2)}` :
			command,
		parent && `started by ${parent}`,
	].filter(line => line)
		.join('\n');
}

const rows = new Rows();
