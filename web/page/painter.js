/* Draws one frame of the timeline. */
'use strict';

const BAR = 14;
const INSET = 2; /* above a bar */
const TICK_GAP = 120;
const CAPTION_MIN = 34; /* pixels */
const HOPS_MAX = 400;	/* more lines between the threads of a path would hide the rows */

class Painter {
	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {{task: number, start: number, end: number}} marked what is selected, or is being
	 */
	constructor(canvas, marked) {
		const style = getComputedStyle(canvas);

		this.marked = marked;
		this.from = address.place.from;
		this.to = address.place.to;
		this.width = canvas.clientWidth;
		this.height = canvas.clientHeight;
		this.scale = this.width / (this.to - this.from || 1);
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.font = '11px system-ui, sans-serif';
		this.pen.textBaseline = 'middle';
		this.color = (/** @type {string} */ key) =>
			style.getPropertyValue(`--${key}`).trim();
		this.fills = STATES.map(({ key }) => key === 'unknown' ? this.hatch(key) :
									 this.color(key));
		/** For each column of pixels, the share of each state. */
		this.columns = new Float64Array((this.width + 1) * STATES.length);
	}

	paint() {
		const path = selection.path ?? (selection.exists ? null : overview.criticalPath);

		for (const lane of rows.inView(0))
			this.lane(lane, path);
		if (path)
			this.hops(path.strip);
		this.mark();
		this.box(this.color('paper'), 0, 0, this.width, rows.top);
		for (const lane of rows.pinned)
			this.lane(lane, null);
		this.box(this.color('line'), 0, rows.top - 1, this.width, 1);
		this.axis();
		this.unread();
		this.losses();
		this.markOnAxis();
	}

	/**
	 * Most of a CPU is unknown when only a target is recorded, and that must not look like work.
	 * @param {string} key
	 */
	hatch(key) {
		const tile = document.createElement('canvas'), size = 6;
		const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));

		tile.width = tile.height = size;
		pen.fillStyle = this.color(key);
		for (let i = 0; i < size; i++)
			pen.fillRect(i, size - 1 - i, 1, 1);
		return this.pen.createPattern(tile, 'repeat') ?? '';
	}

	/**
	 * @param {string | CanvasPattern} fill
	 * @param {[number, number, number, number]} rectangle
	 */
	box(fill, ...rectangle) {
		this.pen.fillStyle = fill;
		this.pen.fillRect(...rectangle);
	}

	/**
	 * Cut to its room, on a backing that keeps it readable over any state.
	 * @param {string} text
	 * @param {number} x
	 * @param {number} y
	 * @param {number} room
	 */
	caption(text, x, y, room) {
		if (room < CAPTION_MIN || !text)
			return;

		const fits =
			Math.floor(text.length * (room - 10) / this.pen.measureText(text).width);
		const shown = fits < text.length ? text.slice(0, Math.max(fits - 1, 1)) + '…' :
						   text;

		this.box(this.color('backing'), x + 2, y + 1,
			 Math.min(this.pen.measureText(shown).width + 6, room - 4), BAR - 2);
		this.pen.fillStyle = this.color('ink');
		this.pen.fillText(shown, x + 5, y + BAR / 2 + 0.5, room - 10);
	}

	/** @param {number} time */
	x(time) {
		return clamp((time - this.from) * this.scale, 0, this.width);
	}

	/**
	 * Its left and its width, which is at least the least; null if it is out of view.
	 * @param {number} start
	 * @param {number} end
	 * @param {number} least
	 */
	extent(start, end, least) {
		return end < this.from || start > this.to ? null : {
			x: this.x(start),
			width: Math.max(this.x(end) - this.x(start), least)
		};
	}

	axis() {
		const least = Math.max(TICK_GAP / this.scale, 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);

		for (let time = Math.ceil(this.from / step) * step; time < this.to; time += step) {
			const x = Math.round(this.x(time));

			this.box(this.color('grid'), x, 5, 1, this.height);
			this.pen.fillStyle = this.color('quiet');
			this.pen.fillText(formatInstant(time, step), x + 4, AXIS / 2);
		}
	}

	unread() {
		for (const [start, end] of loader.unread) {
			const { x, width } = this.extent(start, end, 0) ?? { x: 0, width: 0 };

			this.box(this.color('grid'), x, rows.top, width, this.height);
			this.caption('not read yet', x, rows.top + INSET, width);
		}
	}

	losses() {
		for (const [start, end] of roll.losses) {
			const { x, width } = this.extent(start, end, 2) ?? { x: 0, width: 0 };

			this.box(this.color('loss-wash'), x, 0, width, this.height);
			this.box(this.color('loss'), x, 0, width, 4);
		}
	}

	/**
	 * @param {Lane} lane
	 * @param {Path | null} path
	 */
	lane(lane, path) {
		const strip = rows.stripOf(lane), y = rows.yOf(lane) + INSET;
		const stretches = lane.thread && path?.stretches.get(lane.thread.task);

		if (strip) {
			this.pieces(strip, y);
			this.captions(strip, y, !!lane.thread);
		}
		this.pen.fillStyle = this.color('path');
		for (const [start, end] of stretches || []) {
			const extent = this.extent(start, end, 0.5);

			if (extent)
				this.pen.fillRect(extent.x, y + BAR, extent.width, 3);
		}
	}

	/**
	 * Where a pixel or a merged piece holds several states, each gets its share of the height.
	 * @param {Strip} strip
	 * @param {number} y
	 */
	pieces(strip, y) {
		const { edges } = strip;

		this.columns.fill(0);
		for (let i = strip.seek(this.from); i < strip.length && edges[i] < this.to; i++) {
			const left = this.x(edges[i]), right = this.x(edges[i + 1]);

			for (let x = Math.floor(left); x < right; x++)
				strip.addTimes(i,
					       (Math.min(right, x + 1) - Math.max(left, x)) /
						       (edges[i + 1] - edges[i]),
					       this.columns, x * STATES.length);
		}
		STATES.forEach((_, state) => this.layer(state, y));
	}

	/**
	 * Draws a state on top of those before it, and adds those to its share for the next. Columns
	 * that look alike are one rectangle.
	 * @param {number} state
	 * @param {number} y
	 */
	layer(state, y) {
		let start = 0, runTop = 0, runHeight = 0;

		this.pen.fillStyle = this.fills[state];
		for (let x = 0; x <= this.width; x++) {
			const at = x * STATES.length + state;
			const share = this.columns[at], below = state ? this.columns[at - 1] : 0;
			const top = Math.round(8 * BAR * (1 - below - share)) / 8;
			/* A short span in a wide view must not vanish. */
			const height = share && Math.max(Math.round(8 * BAR * share) / 8, 0.5);

			this.columns[at] += below;
			if (top === runTop && height === runHeight)
				continue;
			if (runHeight)
				this.pen.fillRect(start, y + runTop, x - start, runHeight);
			[start, runTop, runHeight] = [x, top, height];
		}
	}

	/**
	 * Names each run of pieces that lie in one syscall or, off a thread's row, are of one thread.
	 * @param {Strip} strip
	 * @param {number} y
	 * @param {boolean} isOfThread
	 */
	captions(strip, y, isOfThread) {
		const keyOf = (/** @type {number} */ i) => isOfThread ?
								   strip.detail(i, DETAIL.call) :
								   strip.task(i);
		const { edges } = strip;

		for (let i = strip.seek(this.from), end; i < strip.length && edges[i] < this.to;
		     i = end) {
			const key = keyOf(i), left = this.x(edges[i]);

			for (end = i + 1;
			     end < strip.length && edges[end] < this.to && keyOf(end) === key;)
				end++;
			if (key && this.x(edges[end]) - left >= CAPTION_MIN)
				this.caption(isOfThread ? strip.tables.names[key] :
							  roll.threads.get(key)?.label ?? '',
					     left, y, this.x(edges[end]) - left);
		}
	}

	/**
	 * Joins the rows where a path goes from one thread to another.
	 * @param {Strip} strip
	 */
	hops(strip) {
		const hops = [];

		for (let i = strip.seek(this.from) + 1;
		     i < strip.length && strip.edges[i] < this.to; i++) {
			if (strip.tasks[i] !== strip.tasks[i - 1] && hops.push(i) > HOPS_MAX)
				return;
		}
		for (const i of hops) {
			const [from, to] = [i - 1, i].map(each => rows.yOfTask(strip.tasks[each]) +
								  INSET + BAR + 1);

			this.box(this.color('path-line'), this.x(strip.edges[i]) - 0.5, from, 1,
				 to - from);
		}
	}

	mark() {
		const { task, start, end } = this.marked;
		const extent = start < 0 ? null : this.extent(start, end, 1);

		if (!extent)
			return;
		if (!task) {
			this.box(this.color('mark-wash'), extent.x, 0, extent.width, this.height);
			return;
		}
		this.pen.strokeStyle = this.pen.fillStyle = this.color('ink');
		this.pen.lineWidth = 2;
		this.pen.strokeRect(extent.x, rows.yOfTask(task) + INSET - 1, extent.width,
				    BAR + 2);
		if (end > this.to)
			return;
		if (address.place.woke)
			this.wakeup(this.x(end), task, address.place.woke);
		else if (selection.piece?.wakerTask)
			this.wakeup(this.x(end), selection.piece.wakerTask, task);
	}

	markOnAxis() {
		const { start, end } = this.marked;
		const extent = start < 0 ? null : this.extent(start, end, 2);

		if (extent)
			this.box(this.color('accent'), extent.x, AXIS - 4, extent.width, 3);
	}

	/**
	 * @param {number} x
	 * @param {number} waker
	 * @param {number} woken
	 */
	wakeup(x, waker, woken) {
		const wakerY = rows.yOfTask(waker) + INSET + BAR / 2,
		      y = rows.yOfTask(woken) + INSET;
		const tip = wakerY < y ? y - 1 : y + BAR + 1, back = wakerY < y ? -6 : 6;

		if (Number.isNaN(wakerY + y))
			return;
		this.pen.fillRect(x - 0.75, wakerY, 1.5, tip + back - wakerY);
		this.pen.beginPath();
		this.pen.arc(x, wakerY, 3, 0, 2 * Math.PI);
		this.pen.moveTo(x, tip);
		this.pen.lineTo(x - 4, tip + back);
		this.pen.lineTo(x + 4, tip + back);
		this.pen.fill();
	}
}
