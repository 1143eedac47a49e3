/* Keeps the rows that are in view as detailed as its pixels. */
'use strict';

/* What is asked for beyond the view, so that a small move finds it there. */
const MARGIN = 0.15;
const MARGIN_ROWS = 8;

/* A view may be zoomed this far into what was drawn for another. */
const STRETCH_MAX = 1.5;

const ROLL_MS = 250;

/**
 * One answer, and what it was asked for.
 * @typedef {TimelineData & Answer & {from: number, to: number, pixel: number, version: number}} Loaded
 */

const loader = {
	/** @type {Question<RollData>} */
	roll: new Question(),
	/** @type {Question<TimelineData>} */
	timeline: new Question(),
	isRefining: false,
	/** @type {number[][]} */
	unread: [],
	/** @type {Lane[]} */
	loadedLanes: [],
	failure: '',

	/** Asks again for as long as the server reads the capture. */
	askForRoll() {
		this.roll.drop();
		this.roll.ask('roll', {}, answer => {
			if (answer.failed) {
				this.failure = answer.notes.join(' ');
				return;
			}
			roll.take(answer);
			showRoll(answer);
			if (roll.isComplete)
				overview.ask();
			else
				new Delay(ROLL_MS, () => this.askForRoll()).start();
		});
	},

	/**
	 * @param {Loaded | null} loaded
	 * @param {number} pixel
	 */
	suffices(loaded, pixel) {
		if (!loaded || !this.covers(loaded) ||
		    (loaded.unread?.length && loaded.version !== roll.version))
			return false;
		return Math.min(loaded.pixel, loaded.replayed ? loaded.grain : Infinity) <=
		       STRETCH_MAX * pixel;
	},

	/** @param {Loaded} loaded */
	covers(loaded) {
		return loaded.from <= address.place.from && loaded.to >= address.place.to;
	},

	/** A quick answer is waited for, so that a long gesture shows some. A replay is cancelled. */
	update() {
		const { from, to } = address.place, width = Math.max(byId('canvas').clientWidth, 1);
		const loads = rows.inView(0).map(lane => lane.loaded);
		const suffice = loads.every(loaded => this.suffices(loaded, (to - from) / width));

		if (from >= to || (this.timeline.pending && !this.isRefining))
			return;
		if (!suffice)
			this.ask(width,
				 loads.every(loaded => loaded?.replayed && this.covers(loaded)));
		else if (loads.some(loaded => loaded?.coarse))
			this.ask(width, true);
	},

	/**
	 * @param {number} width of the view
	 * @param {boolean} isExact
	 */
	ask(width, isExact) {
		const view = address.place, margin = Math.round(MARGIN * (view.to - view.from));
		const from = isLive ? Math.max(view.from - margin, capture.from) : capture.from;
		const to = isLive ? Math.min(view.to + margin, capture.to) : capture.to;
		const pixel = (view.to - view.from) / width, { version } = roll;
		const lanes = isLive ? rows.inView(MARGIN_ROWS) :
				       [...roll.cpus.values(), ...roll.threads.values()];
		const cpu = lanes.flatMap(lane => lane.cpu ?? []).join();
		const params = {
			...scopeParams(lanes.flatMap(lane => lane.thread?.task ?? []).join(), from,
				       to),
			...cpu ? { cpu } : {},
			width: Math.ceil((to - from) / pixel),
			exact: Number(isExact),
		};

		this.isRefining = isExact;
		if (!this.timeline.pending)
			this.timeline.drop();
		this.timeline.ask('timeline', params,
				  answer => this.take(lanes,
						      {...answer, from, to, pixel, version }));
	},

	/**
	 * Rows that it has failed for stay empty, and are not asked for again until the view moves.
	 * @param {Lane[]} lanes
	 * @param {Loaded} loaded
	 */
	take(lanes, loaded) {
		const byKey = (/** @type {StripData[]} */ strips = []) =>
			new Map(strips.map(strip => [strip.id, strip]));
		const cpus = byKey(loaded.cpus), threads = byKey(loaded.threads);

		for (const lane of this.loadedLanes)
			lane.data = lane.loaded = null;
		for (const lane of lanes) {
			lane.data = (lane.thread ? threads.get(lane.thread.task) :
						   cpus.get(lane.cpu ?? -1)) ??
				    null;
			lane.loaded = loaded;
		}
		this.loadedLanes = lanes;
		this.unread = loaded.unread ?? [];
		this.failure = loaded.failed ? loaded.notes.join(' ') : '';
	},
};
