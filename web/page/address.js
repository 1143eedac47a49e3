/* The view and the selection, which are kept in the address, so that reload, Back and a link work. */
'use strict';

/* Moves of the view that follow within this time are one step back. */
const GESTURE_MS = 1000;

/* A browser limits how often the address may change. */
const WRITE_MS = 150;

/** A task alone is a thread, and a start and an end alone are a range of all threads. */
const NOTHING_SELECTED = {
	task: 0,
	start: -1,
	end: -1,
	/** A time within the span that is selected. */
	at: -1,
	request: 0,
	goroutine: 0,
	/** The task whose wait the selected one ended. */
	woke: 0,
};

const FIRST_PLACE = {
	from: capture.from,
	to: capture.to,
	/** The task of the topmost row. */
	top: 0,
	filter: '',
	order: '',
	tab: capture.before ? 'comparison' : 'flame',
	kind: 'wall',
	sort: '',
	search: '',
	/** The names that lead to the frame that the flame graph is zoomed to, a line each. */
	frame: '',
	...NOTHING_SELECTED,
};

/** @typedef {typeof FIRST_PLACE} Place */

/**
 * Anybody may have written it.
 * @param {string} hash
 */
function readPlace(hash) {
	const params = new URLSearchParams(hash.slice(1));
	const entries = Object.entries(FIRST_PLACE).map(([key, first]) => {
		const text = params.get(key) ?? '';

		if (typeof first === 'string')
			return [key, text || first];
		return [key, /^\d{1,16}$/.test(text) ? Number(text) : first];
	});
	/** @type {Place} */
	const place = Object.fromEntries(entries);
	const isInside = (/** @type {number} */ time) => time >= capture.from && time <= capture.to;

	if (!isInside(place.from) || !isInside(place.to) || place.from >= place.to)
		Object.assign(place, { from: capture.from, to: capture.to });
	if (!isInside(place.start) || !isInside(place.end) || place.start >= place.end)
		Object.assign(place, { start: -1, end: -1 });
	if (!place.task || !isInside(place.at))
		place.at = -1;
	if (!capture.kinds.includes(place.kind))
		place.kind = FIRST_PLACE.kind;
	return place;
}

/** @param {Place} place */
function writePlace(place) {
	const firsts = new Map(Object.entries(FIRST_PLACE));
	const changed = Object.entries(place).filter(([key, value]) => value !== firsts.get(key));

	return '#' + new URLSearchParams(changed.map(([key, value]) => [key, String(value)]));
}

/** @returns {void} */
function replaceAddress() {
	history.replaceState(null, '', writePlace(address.place));
}

const address = {
	place: readPlace(location.hash),
	/** @type {(hasJumped: boolean) => void} */
	onChange: () => {},
	gestureAt: -Infinity,
	writer: new Delay(WRITE_MS, replaceAddress),

	/**
	 * A step that Back undoes.
	 * @param {Partial<Place>} changes
	 */
	go(changes) {
		const before = writePlace(this.place);

		this.writer.flush();
		this.gestureAt = -Infinity;
		Object.assign(this.place, changes);
		if (writePlace(this.place) !== before)
			history.pushState(null, '', writePlace(this.place));
		this.onChange(false);
	},

	/**
	 * A part of the last step.
	 * @param {Partial<Place>} changes
	 */
	amend(changes) {
		Object.assign(this.place, changes);
		this.writer.start();
		this.onChange(false);
	},

	/**
	 * One of many small moves, as of the wheel or in typing.
	 * @param {Partial<Place>} changes
	 */
	move(changes) {
		if (performance.now() - this.gestureAt < GESTURE_MS)
			this.amend(changes);
		else
			this.go(changes);
		this.gestureAt = performance.now();
	},
};

addEventListener('popstate', () => {
	address.writer.cancel();
	address.gestureAt = -Infinity;
	address.place = readPlace(location.hash);
	address.onChange(true);
});
