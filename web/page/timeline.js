/* How the pointer moves the view and selects in it. */
'use strict';

const NARROWEST_NS = 100;
const DRAG_PIXELS = 4; /* less is a click */

/**
 * The nearest view that is within the capture.
 * @param {number} from
 * @param {number} to
 */
function viewOf(from, to) {
	const ns = Math.min(Math.max(Math.round(to - from), NARROWEST_NS),
			    capture.to - capture.from);
	const start = clamp(Math.round(from), capture.from, capture.to - ns);

	return { from: start, to: start + ns };
}

/**
 * @param {number} start
 * @param {number} end
 */
function viewAround(start, end) {
	const margin = Math.max((end - start) / 4, (NARROWEST_NS - end + start) / 2);

	return viewOf(start - margin, end + margin);
}

/**
 * Where a drag began. It pans or, on the axis or with Shift, marks a range.
 * @typedef {{x: number, y: number, time: number, scroll: number, moved: boolean, marks: boolean,
 *           task: number}} Grip
 */

class Timeline {
	constructor() {
		this.canvas = /** @type {HTMLCanvasElement} */ (byId('canvas'));
		/** @type {Grip | null} */
		this.grip = null;
		/** @type {{clientX: number, clientY: number} | null} */
		this.pointer = null;

		this.canvas.addEventListener('wheel', event => this.onWheel(event),
					     { passive: false });
		this.canvas.onpointerdown = event => this.onPress(event);
		this.canvas.onpointermove = event => this.onMove(event);
		this.canvas.onpointerup = event => this.onRelease(event);
		this.canvas.onpointercancel = () => this.grip = null;
		this.canvas.onpointerleave = () => {
			this.pointer = null;
			rows.anchor = undefined;
			hideTip();
		};
	}

	/** @param {{clientX: number, clientY: number}} pointer */
	locate({ clientX, clientY }) {
		const { from, to } = address.place, box = this.canvas.getBoundingClientRect();
		const x = clientX - box.x, y = clientY - box.y;
		const time = Math.floor(from + x / box.width * (to - from)), lane = rows.at(y);

		return { x, y, time, lane, piece: lane && rows.stripOf(lane)?.at(time) };
	}

	/** The range that is being dragged, or else the selection. */
	get marked() {
		const { grip, pointer } = this;

		if (!grip?.marks || !grip.moved || !pointer)
			return address.place;

		const { time } = this.locate(pointer);

		return {
			task: grip.task,
			start: Math.min(time, grip.time),
			end: Math.max(time, grip.time)
		};
	}

	update() {
		const { from, to } = address.place;

		byId('stage').style.height = rows.scroller.clientHeight + 'px';
		byId('range').textContent = `${formatDuration(to - from)} from ${
			formatInstant(from, (to - from) / 100)}`;
		byId('absence').textContent = loader.failure || rows.describeAbsence();
		rows.showNames();
		new Painter(this.canvas, this.marked).paint();
		this.showTip();
	}

	/** Also after each frame, since the view may move under a pointer that stays. */
	showTip() {
		const { pointer } = this;

		if (!pointer)
			return;

		const { lane, piece } = this.locate(pointer);

		rows.anchor = lane && rows.places.has(lane) ? lane : undefined;
		showTip(pointer, lane && piece && !this.grip ? pieceTip(lane, piece) : '');
	}

	/**
	 * @param {number} factor
	 * @param {number} [pivot] the time that stays in its place
	 */
	zoom(factor, pivot) {
		const { from, to, start, end } = address.place;
		const seesSelection = start >= from && end <= to;
		const still = pivot ?? (seesSelection ? start + end : from + to) / 2;
		const by = Math.max(factor, NARROWEST_NS / (to - from || 1));

		address.move(viewOf(still - (still - from) * by, still + (to - still) * by));
	}

	/** @param {number} share of the view */
	pan(share) {
		const { from, to } = address.place, ns = share * (to - from);

		address.move(viewOf(from + ns, to + ns));
	}

	showAll() {
		address.go({ from: capture.from, to: capture.to });
	}

	fitSelection() {
		const { task, start, end, at, request, goroutine, woke } = address.place;

		if (selection.exists)
			reveal({ task, start, end, at, request, goroutine, woke }, 'fit');
	}

	/** @param {WheelEvent} event over the names, it scrolls as anywhere else */
	onWheel(event) {
		const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW;

		event.preventDefault();
		this.pointer = event;
		if (event.deltaY)
			this.zoom(Math.exp(event.deltaY * unit / 300), this.locate(event).time);
		if (event.deltaX)
			this.pan(event.deltaX * unit / this.canvas.clientWidth);
	}

	/** @param {PointerEvent} event */
	onPress(event) {
		const { x, y, time, lane } = this.locate(event);

		if (event.button)
			return;
		this.canvas.setPointerCapture(event.pointerId);
		this.grip = {
			x,
			y,
			time,
			scroll: rows.scroller.scrollTop,
			moved: false,
			marks: event.shiftKey || y < AXIS,
			task: lane?.thread?.task ?? 0
		};
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const { grip } = this, { x, y, time } = this.locate(event),
			     { from, to } = address.place;

		this.pointer = event;
		this.showTip();
		if (!grip || (!grip.moved && Math.hypot(x - grip.x, y - grip.y) < DRAG_PIXELS))
			return;
		grip.moved = true;
		if (grip.marks) {
			refresh();
			return;
		}
		this.pan((grip.time - time) / (to - from));
		rows.scroller.scrollTop = grip.scroll + grip.y - y;
	}

	/** @param {PointerEvent} event */
	onRelease(event) {
		const { grip, marked } = this;

		this.grip = null;
		if (grip?.moved && grip.marks)
			select(marked);
		else if (grip && !grip.moved)
			this.click(event);
	}

	/**
	 * A piece of a CPU or of a path stands for the span of its thread.
	 * @param {PointerEvent} event
	 */
	click(event) {
		const { time, lane, piece } = this.locate(event);
		const task = lane?.thread?.task ?? piece?.task ?? 0;

		if (!lane || !piece) {
			select({ task });
		} else if (piece.spans > 1 || !threadOf(task)) {
			reveal({
				task: threadOf(task) ? task : 0,
				start: piece.start,
				end: piece.end
			},
			       'pan');
		} else if (lane.thread && isWhole(lane, piece)) {
			select({ task, at: time, start: piece.start, end: piece.end });
		} else {
			reveal({ task, at: time }, 'pan');
		}
	}
}

/**
 * Whether a piece is all of its span.
 * @param {Lane} lane
 * @param {Piece} piece
 */
function isWhole({ loaded }, piece) {
	return !!loaded?.replayed && !piece.isContinued &&
	       (piece.end < loaded.to || loaded.to === capture.duration);
}

/**
 * @param {Lane} lane
 * @param {Piece} piece
 */
function pieceTip(lane, piece) {
	const task = lane.thread?.task ?? piece.task;
	const runs = piece.spans === 1 && piece.state < RUNNABLE;
	let length = formatDuration(piece.ns);

	if (lane.thread && piece.spans === 1 && !isWhole(lane, piece))
		length = `${lane.loaded?.replayed ? 'at least' : 'about'} ${length}`;
	return [
		`${length} ${piece.words}${piece.cause && ` (cause: ${piece.cause})`}`,
		task ? threadTip(task) :
		       lane.label + (runs ? ', not for a thread that has a row here' : '')
	].join('\n');
}

const timeline = new Timeline();
