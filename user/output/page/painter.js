/* Draws one frame of the timeline. */
'use strict';

const GUTTER = 176; /* for the labels */
const AXIS = 24;
const ROW = 24;
const BAR = 16;
const INSET = 3; /* above a bar */
const TICK_GAP = 110;
const INK = '#1d2433';
const QUIET = '#5f6b7e';

class Painter {
	/** @param {Timeline} view */
	constructor(view) {
		const { canvas } = view;

		this.view = view;
		this.width = canvas.clientWidth;
		this.height = canvas.clientHeight;
		this.scale = view.plotWidth / (view.to - view.from || 1);
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
		this.pen.scale(devicePixelRatio, devicePixelRatio);
		this.pen.font = '11.5px system-ui, sans-serif';
		this.pen.textBaseline = 'middle';
		/** For each column of pixels, the share of each state. */
		this.columns = new Float64Array((this.width + 1) * STATES.length);
	}

	paint() {
		const { view } = this;

		for (const lane of view.lanes) {
			const y = view.yOf(lane);

			if (y > view.top - ROW && y < this.height)
				this.lane(lane, y);
		}
		this.selection();
		this.box('#fff', 0, 0, this.width, view.top);
		if (pathLane)
			this.lane(pathLane, AXIS);
		if (view.selected?.lane === pathLane)
			this.selection();
		this.box('#dde2ea', 0, view.top - 1, this.width, 1);
		this.axis();
		this.losses();
	}

	/**
	 * @param {string} color
	 * @param {[number, number, number, number]} rectangle
	 */
	box(color, ...rectangle) {
		this.pen.fillStyle = color;
		this.pen.fillRect(...rectangle);
	}

	/**
	 * Cut to its room, or left out if there is hardly any.
	 * @param {string} color
	 * @param {string} text
	 * @param {number} x
	 * @param {number} y
	 * @param {number} room
	 */
	text(color, text, x, y, room) {
		if (room < 30 || !text)
			return;

		const fits = Math.floor(text.length * room / this.pen.measureText(text).width);

		this.pen.fillStyle = color;
		this.pen.fillText(fits < text.length ? text.slice(0, Math.max(fits - 2, 1)) + '…' :
						       text,
				  x, y, room);
	}

	/** @param {number} time */
	x(time) {
		return clamp(GUTTER + (time - this.view.from) * this.scale, GUTTER, this.width);
	}

	axis() {
		const { from, to } = this.view;
		const least = Math.max((to - from) * TICK_GAP / this.view.plotWidth, 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);

		for (let time = Math.ceil(from / step) * step; time < to; time += step) {
			const x = Math.round(this.x(time));

			this.box('#1d243318', x, 6, 1, this.height);
			this.text(QUIET, time ? formatTime(time, step) : '0', x + 4, AXIS / 2,
				  this.width - x - 4);
		}
	}

	losses() {
		for (const [start, end] of capture.losses) {
			const x = this.x(start), width = Math.max(this.x(end) - x, 2);

			if (end < this.view.from || start > this.view.to)
				continue;
			this.box(LOSS_COLOR + '28', x, 0, width, this.height);
			this.box(LOSS_COLOR, x, 0, width, 4);
		}
	}

	/**
	 * @param {Lane} lane
	 * @param {number} y
	 */
	lane(lane, y) {
		const middle = y + INSET + BAR / 2 + 0.5;
		const tid = String(lane.thread?.tid || '');
		const tidWidth = this.pen.measureText(tid).width;

		if (lane === this.view.selected?.lane)
			this.box('#e8effb', 0, y, GUTTER, ROW - 1);
		if (lane === this.view.firstThread)
			this.box('#dde2ea', 0, y - 1, this.width, 1);
		this.text(lane === pathLane ? PATH_COLOR : INK, lane.label, 8, middle,
			  GUTTER - 22 - tidWidth);
		this.text(QUIET, tid, GUTTER - 8 - tidWidth, middle, GUTTER);
		this.pieces(lane, y + INSET);
		for (const [start, end] of lane.critical) {
			const x = this.x(start);

			if (end > this.view.from && start < this.view.to)
				this.box(PATH_COLOR, x, y + INSET + BAR,
					 Math.max(this.x(end) - x, 0.5), 3);
		}
	}

	/**
	 * Where a pixel or a merged piece holds several states, each gets its share of the height.
	 * @param {Lane} lane
	 * @param {number} y
	 */
	pieces(lane, y) {
		const { from, to } = this.view;

		this.columns.fill(0);
		for (let i = lane.seek(from); i < lane.pieces.length && lane.edges[i] < to; i++) {
			const piece = lane.pieces[i];
			const left = this.x(lane.edges[i]), right = this.x(lane.edges[i + 1]);

			for (let x = Math.floor(left); x < right; x++) {
				const cover = (Math.min(right, x + 1) - Math.max(left, x)) /
					      piece[0];

				forEachState(piece,
					     (state, ns) =>
						     this.columns[x * STATES.length + state] +=
					     ns * cover);
			}
		}
		STATES.forEach((_, state) => this.layer(state, y));
		this.captions(lane, y);
	}

	/**
	 * Draws a state on top of those before it, and adds those to its share for the next.
	 * @param {number} state
	 * @param {number} y
	 */
	layer(state, y) {
		this.pen.fillStyle = STATES[state].color;
		for (let x = GUTTER; x < this.width; x++) {
			const at = x * STATES.length + state;
			const share = this.columns[at], below = state ? this.columns[at - 1] : 0;

			this.columns[at] += below;
			if (share && state === UNKNOWN)
				this.hatch(x, y + BAR * (1 - below - share), BAR * share);
			else if (share)
				this.pen.fillRect(x, y + BAR * (1 - below - share), 1, BAR * share);
		}
	}

	/**
	 * Most of a CPU is unknown when only a target is recorded, and that must not look like work.
	 * @param {number} x
	 * @param {number} y
	 * @param {number} height
	 */
	hatch(x, y, height) {
		for (let down = 5 - x % 6; down < height; down += 6)
			this.pen.fillRect(x, y + down, 1, 1);
	}

	/**
	 * @param {Lane} lane
	 * @param {number} y
	 */
	captions(lane, y) {
		const { from, to } = this.view;

		for (let i = lane.seek(from); i < lane.pieces.length && lane.edges[i] < to; i++) {
			const left = this.x(lane.edges[i]),
			      room = this.x(lane.edges[i + 1]) - left - 8;

			if (room < 40)
				continue;

			const spot = new Spot(lane, i);
			const pale = ['sleep', 'runnable',
				      'trap'].includes(STATES[spot.state]?.key);

			if (spot.state >= 0 && spot.state < UNKNOWN)
				this.text(pale ? '#46526a' : '#fff',
					  lane.thread ? spot.place :
							spot.inThread()?.lane.label || '',
					  left + 4, y + BAR / 2 + 0.5, room);
		}
	}

	selection() {
		const spot = this.view.selected;

		if (!spot || spot.end < this.view.from || spot.start > this.view.to)
			return;

		const left = this.x(spot.start), right = this.x(spot.end);
		const y = this.view.yOf(spot.lane) + INSET;
		const wakerY = spot.wakerLane ? this.view.yOf(spot.wakerLane) + INSET + BAR / 2 :
						NaN;

		this.pen.strokeStyle = this.pen.fillStyle = INK;
		this.pen.lineWidth = 2;
		this.pen.strokeRect(left, y - 1, Math.max(right - left, 1), BAR + 2);
		if (Number.isNaN(wakerY) || spot.end > this.view.to)
			return;

		const tip = wakerY < y ? y - 2 : y + BAR + 2, back = wakerY < y ? -7 : 7;

		this.pen.fillRect(right - 0.75, wakerY, 1.5, tip + back - wakerY);
		this.pen.beginPath();
		this.pen.arc(right, wakerY, 3, 0, 2 * Math.PI);
		this.pen.moveTo(right, tip);
		this.pen.lineTo(right - 4, tip + back);
		this.pen.lineTo(right + 4, tip + back);
		this.pen.fill();
	}
}
