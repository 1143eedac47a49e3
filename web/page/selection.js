/* What is selected, what has been asked about it, and the ways to select something else. */
'use strict';

const SELECTED_PATH = 'Path of the selection';

/** The path of an explanation. */
class Path {
	/** @param {WhyData & Answer} why */
	constructor(why) {
		const strip = stripOf(why.path, why.tables);

		this.strip = strip;
		this.lane = new Lane(why.critical ? 'Critical path' : SELECTED_PATH, {});
		/** @type {Map<number, number[][]>} by task: the start and end of its times on it */
		this.stretches = new Map();
		for (let i = 0; i < strip.length; i++) {
			const own = this.stretches.get(strip.tasks[i]) ?? [],
			      last = own[own.length - 1];

			if (last?.[1] === strip.edges[i])
				last[1] = strip.edges[i + 1];
			else
				own.push([strip.edges[i], strip.edges[i + 1]]);
			this.stretches.set(strip.tasks[i], own);
		}
	}

	/**
	 * The stay in one process that comes after, or before, the one at a time.
	 * @param {number} time
	 * @param {number} by 1 or -1
	 */
	nextProcess(time, by) {
		const { strip } = this;
		const processAt = (/** @type {number} */ i) => threadOf(strip.tasks[i])?.process ??
							       strip.tasks[i];
		const skip = (/** @type {number} */ from) => {
			let i = from;

			while (i >= 0 && i < strip.length && processAt(i) === processAt(from))
				i += by;
			return i;
		};
		const here = time < strip.start ? -1 : strip.seek(time);
		const near = here < 0 || here === strip.length ? here + by : skip(here);

		if (near < 0 || near >= strip.length)
			return null;

		const [first, last] = [near, skip(near) - by].sort((a, b) => a - b);

		return {
			task: strip.tasks[first],
			start: strip.edges[first],
			end: strip.edges[last + 1]
		};
	}
}

/** @type {WeakMap<object, Path>} */
const paths = new WeakMap();

/** @param {(WhyData & Answer) | null} why */
function pathOf(why) {
	if (!why?.path)
		return null;

	const path = paths.get(why) ?? new Path(why);

	paths.set(why, path);
	return path;
}

/**
 * Leaves out what is as in the whole, as the keys of a page's answers do.
 * @param {string | number} task one, or several with commas between, or 0
 * @param {number} from -1 for none
 * @param {number} to
 * @returns {Params}
 */
function scopeParams(task, from, to) {
	return {
		...task ? { task } : {},
		...from > capture.from ? { from } : {},
		...to >= 0 && to < capture.to ? { to } : {}
	};
}

/** What is asked of the whole. */
const overview = {
	/** @type {Question<{byTask: Record<number, string>}>} */
	names: new Question(),
	/** @type {Question<{table: TableData}>} */
	findings: new Question(),
	/** @type {Question<WhyData>} */
	why: new Question(),
	/** @type {Question<TimesData>} */
	times: new Question(),

	/** One after the other, since a browser has few connections and a click needs some. */
	async ask() {
		if (isLive && [...roll.threads.values()].some(lane => lane.thread?.command))
			await this.names.ask('names', {}, names => roll.name(names.byTask ?? {}));
		await this.findings.ask('table', { name: 'findings' });
		await this.why.ask('why', {});
		await this.times.ask('times', {});
	},

	get criticalPath() {
		return this.why.answer?.critical ? pathOf(this.why.answer) : null;
	},
};

const selection = {
	/** @type {Question<SpanData>} the selected one, the first of a range, or the wait that the thread ended */
	span: new Question(),
	/** @type {Question<TimesData>} */
	times: new Question(),
	/** @type {Question<WhyData>} */
	why: new Question(),
	/** @type {Params} */
	whyParams: {},

	get exists() {
		const { task, start, request } = address.place;

		return !!(task || request) || start >= 0;
	},

	/** Null while the extent of a span is being asked for. */
	get scope() {
		const { task, start, end, at } = address.place;

		return at >= 0 && start < 0 ? null : scopeParams(task, start, end);
	},

	get piece() {
		return address.place.at >= 0 ? this.span.answer?.piece : undefined;
	},

	get path() {
		return pathOf(this.why.answer);
	},

	askOfSpan() {
		const { task, at, woke, start, end } = address.place;

		if (woke)
			this.span.ask('span', { task: woke, at: Math.max(end - 1, 0) });
		else if (at >= 0)
			this.span.ask('span', { task, at });
		else if (task && start >= 0)
			this.span.ask('span', { task, at: start });
		else
			this.span.drop();

		const { piece } = this;

		if (piece && (piece.start !== address.place.start || piece.end !== end))
			address.amend({ start: piece.start, end: piece.end });
	},

	/**
	 * A range of all threads gets the why of the recorded command, if the busiest thread is on its
	 * path. Otherwise, as when the command only sets the length of a recording, it gets that thread's.
	 * @param {Params} scope
	 * @returns {Params | null}
	 */
	chooseWhy(scope) {
		const { request, goroutine } = address.place, busiest = this.times.answer?.busiest;

		if (request)
			return { request };
		if (goroutine)
			return {...scope, goroutine };
		if (scope.task || !isLive)
			return scope;
		if (!busiest)
			return null;
		return overview.criticalPath?.stretches.has(busiest) ? scope :
								       { task: busiest, ...scope };
	},

	update() {
		this.askOfSpan();

		const scope = this.exists ? this.scope : null;

		if (scope && address.place.at < 0)
			this.times.ask('times', scope);
		else
			this.times.drop();

		const params = scope && this.chooseWhy(scope);

		this.whyParams = params ?? {};
		if (params)
			this.why.ask('why', params);
		else
			this.why.drop();
	},
};

/** @typedef {Partial<typeof NOTHING_SELECTED>} Target */

/**
 * A range is cut to what there is of it here.
 * @param {Target} target
 */
function selecting(target) {
	const chosen = {...NOTHING_SELECTED, ...target };
	const start = Math.max(Math.round(chosen.start), capture.from),
	      end = Math.min(Math.round(chosen.end), capture.to);

	return start < end ? {...chosen, start, end } : {...chosen, start: -1, end: -1 };
}

/**
 * Selects what is in sight.
 * @param {Target} target
 */
function select(target) {
	address.go(selecting(target));
}

/**
 * Selects it, and brings its row and its time into view.
 * @param {Target} target
 * @param {'pan' | 'fit'} how
 */
function reveal(target, how) {
	const chosen = selecting(target), { from, to, filter } = address.place;
	const thread = threadOf(chosen.task);
	let [start, end] = chosen.start >= 0 ? [chosen.start, chosen.end] :
					       [chosen.at, chosen.at + 1];
	let view = {};

	if (start < 0)
		[start, end] = [thread?.start ?? from, thread?.end ?? to];
	if (how === 'fit')
		view = viewAround(start, end);
	else if (end <= from || start >= to)
		view = viewOf((start + end - to + from) / 2, (start + end + to - from) / 2);

	const isHidden = thread && !matchingLanes(filter).some(lane => lane.thread === thread);

	rows.wanted = chosen.task;
	address.go({...chosen, ...view, ...isHidden ? { filter: '' } : {} });
}

/**
 * Selects the span after or before the selected one, or one in sight if a thread is selected.
 * @param {number} by
 */
function stepSpan(by) {
	const { task, start, end, at, from, to } = address.place, thread = threadOf(task);

	if (!thread || (at >= 0 && start < 0))
		return;

	const beyond = by > 0 ? end : start - 1;
	const time = at >= 0 ? beyond :
			       clamp(start >= 0 ? start : Math.round((from + to) / 2), thread.start,
				     thread.end - 1);

	if (time >= Math.max(thread.start, capture.from) && time < thread.end)
		reveal({ task, at: time }, 'pan');
}

/** @param {number} by */
function stepProcess(by) {
	const { start, at } = address.place;
	const time = at >= 0 ? at : start;
	const next = overview.criticalPath?.nextProcess(time < 0 && by < 0 ? Infinity : time, by);

	if (next)
		reveal(next, 'pan');
}

/** Selects what the waker did during the selected wait. */
function goToWaker() {
	const { piece } = selection;

	if (piece && threadOf(piece.wakerTask))
		reveal({
			task: piece.wakerTask,
			start: piece.start,
			end: piece.end,
			woke: address.place.task
		},
		       'pan');
}
