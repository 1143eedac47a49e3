/* Where answers come from: the server of weft view, or what an exported page holds. */
'use strict';

/**
 * @param {string} route
 * @param {Params} params
 */
function addressOf(route, params) {
	return `${route}?${
		Object.entries(params).map(([key, value]) => `${key}=${value}`).join('&')}`;
}

/**
 * @param {string} note
 * @returns {Answer}
 */
function failure(note) {
	return { failed: true, notes: [note], tables: documentData };
}

class LiveSource {
	/**
	 * @param {string} route
	 * @param {Params} params
	 * @param {AbortSignal} signal
	 */
	async ask(route, params, signal) {
		let data;

		try {
			const response = await fetch(addressOf(route, params), { signal });

			if (response.headers.get('Content-Type') !== 'application/json')
				return failure(await response.text());
			data = await response.json();
		} catch (error) {
			return failure(
				'weft view does not answer. If it has ended, start it again and open its new address.');
		}

		const answer = {...data.answer, tables: data };

		if (route === 'span' && !answer.failed)
			answer.piece = new Piece(new Strip(answer, data), 0);
		return answer;
	}
}

class PageSource {
	/** @param {PageData} page */
	constructor(page) {
		this.page = page;
		this.strips = new Map(page.threads.map(data => [data.id, data]));
	}

	/**
	 * @param {string} route
	 * @param {Params} params
	 */
	async ask(route, params) {
		return {
			notes: [],
			tables: documentData,
			...this.page.answers[addressOf(route, params)] ?? this.work(route, params)
		};
	}

	/**
	 * @param {string} route
	 * @param {Params} params
	 */
	work(route, params) {
		const from = Number(params.from ?? capture.from),
		      to = Number(params.to ?? capture.to);
		const { page } = this;

		if (route === 'roll')
			return page.roll;
		if (route === 'timeline')
			return { cpus: page.cpus, threads: page.threads, grain: 0, replayed: true };
		if (route === 'span')
			return this.span(Number(params.task), Number(params.at));
		if (route === 'times')
			return this.ofPart(params, timesOfPart(this.lanes(params), from, to));
		if (route === 'profile' && params.kind !== 'calls')
			return this.ofPart(params, profileOfPart(String(params.kind),
								 this.lanes(params), from, to));
		return failure(
			'This page does not hold that answer. Ask weft view, or run this command:');
	}

	/**
	 * @param {Params} params
	 * @param {{notes: string[]}} answer
	 */
	ofPart(params, answer) {
		const { threadCount, threads } = this.page;

		if (!params.task && threadCount > threads.length)
			answer.notes.push(`This counts only the ${
				formatCount(threads.length)} threads that have rows, of ${
				formatCount(threadCount)}.`);
		return answer;
	}

	/**
	 * @param {Params} params
	 * @returns {PageLane[]}
	 */
	lanes({ task }) {
		const tasks = task ? String(task).split(',').map(Number) : [...this.strips.keys()];

		return tasks.flatMap(each => {
			const thread = threadOf(each), data = this.strips.get(each);

			return thread && data ? [{ thread, strip: stripOf(data, documentData) }] :
						[];
		});
	}

	/**
	 * A syscall is the run of pieces that lie in one, up to that with its result.
	 * @param {number} task
	 * @param {number} time
	 * @returns {SpanData | Answer}
	 */
	span(task, time) {
		const strip = this.lanes({ task })[0]?.strip, piece = strip?.at(time);

		if (!piece)
			return failure('This page has no span of that thread at that time.');
		if (!piece.call)
			return { piece };

		const goesOn = (/** @type {number} */ i) => strip.detail(i, DETAIL.call) &&
							    !strip.detail(i, DETAIL.result);
		let first = piece.index, last = piece.index;

		while (first > 0 && goesOn(first - 1))
			first--;
		while (last + 1 < strip.length && goesOn(last))
			last++;

		const end = new Piece(strip, last), isWhole = end.result !== null;

		if (isWhole)
			Object.assign(piece, { call: end.call, result: end.result });
		return {
			piece,
			callStart: first > 0 && strip.code(first - 1) < UNKNOWN ?
					   strip.edges[first] :
					   undefined,
			callEnd: isWhole ? end.end : undefined,
		};
	}
}

/**
 * @param {PageLane[]} lanes
 * @param {number} from
 * @param {number} to
 */
function timesOfPart(lanes, from, to) {
	const times = STATES.map(() => 0);
	let isEstimate = false;

	for (const { strip } of lanes) {
		for (let i = strip.seek(from); i < strip.length && strip.edges[i] < to; i++) {
			const [start, end] = [strip.edges[i], strip.edges[i + 1]];
			const share = (Math.min(end, to) - Math.max(start, from)) / (end - start);

			isEstimate = isEstimate || (share < 1 && strip.code(i) === MERGED);
			strip.addTimes(i, share, times, 0);
		}
	}
	return {
		times: times.map(Math.round),
		busiest: 0,
		notes: isEstimate ?
			       [
				       'The range cuts spans that this page has merged, so these are estimates.'
			       ] :
			       [],
	};
}

const isLive = !documentData.page;

/** @type {{ask: (route: string, params: Params, signal: AbortSignal) => Promise<any>}} */
const source = documentData.page ? new PageSource(documentData.page) : new LiveSource();

/**
 * One question at a time. The next one cancels it, on the server too.
 * @template T
 */
class Question {
	constructor() {
		this.key = '';
		/** @type {(T & Answer) | null} null until it has come */
		this.answer = null;
		/** @type {AbortController | null} */
		this.pending = null;
	}

	/**
	 * Does nothing if that is what it has asked already.
	 * @param {string} route
	 * @param {Params} params
	 * @param {(answer: T & Answer) => void} [onAnswer]
	 */
	async ask(route, params, onAnswer) {
		const key = addressOf(route, params), pending = new AbortController();

		if (key === this.key)
			return;
		this.drop();
		this.key = key;
		this.pending = pending;
		work.add(1);

		const answer = await source.ask(route, params, pending.signal);

		if (!pending.signal.aborted) {
			this.pending = null;
			this.answer = answer;
			onAnswer?.(answer);
			refresh();
		}
		work.add(-1);
	}

	drop() {
		this.pending?.abort();
		this.pending = this.answer = null;
		this.key = '';
	}
}
