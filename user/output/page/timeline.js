/* What the timeline shows, and how the mouse and the keys change that. */
'use strict';

const NARROWEST_NS = 100;
const DRAG_PIXELS = 4; /* less is a click */
const ZOOM_STEP = 1.5;

class Timeline {
	/** @param {(spot: Spot | null) => void} onSelect */
	constructor(onSelect) {
		this.canvas = /** @type {HTMLCanvasElement} */ (byId('canvas'));
		this.scroller = byId('scroller');
		this.onSelect = onSelect;
		this.from = capture.from;
		this.to = capture.to;
		/** The height of what does not scroll. */
		this.top = AXIS + (pathLane ? ROW + 1 : 0);
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {Map<Lane, number>} */
		this.rows = new Map();
		/** @type {Lane | undefined} */
		this.firstThread = undefined;
		/** @type {Spot | null} */
		this.selected = null;
		/** @type {{x: number, y: number, time: number, scroll: number, moved: boolean} | null} */
		this.grip = null;
		this.stale = false;

		this.listen();
		this.arrange();
	}

	listen() {
		const { canvas } = this;

		canvas.addEventListener('wheel', event => this.onWheel(event), { passive: false });
		canvas.onpointerdown = event => this.onPress(event);
		canvas.onpointermove = event => this.onMove(event);
		canvas.onpointerup = event => this.onRelease(event);
		canvas.onpointercancel = () => this.grip = null;
		canvas.onpointerleave = event => showTip(event, '');
		document.onkeydown = event => this.onKey(event);
		this.scroller.onscroll = () => this.redraw();
		addEventListener('resize', () => this.redraw());
		byId('filter').oninput = byId('order').onchange = () => this.arrange();
		byId('zoom-in').onclick = () => this.zoom(1 / 2);
		byId('zoom-out').onclick = () => this.zoom(2);
		byId('zoom-all').onclick = () => this.show(capture.from, capture.to);
	}

	get plotWidth() {
		return Math.max(this.canvas.clientWidth - GUTTER, 1);
	}

	/** @param {number} x */
	timeAt(x) {
		return this.from + (x - GUTTER) / this.plotWidth * (this.to - this.from);
	}

	/**
	 * NaN for a lane that the filter hides.
	 * @param {Lane} lane
	 */
	yOf(lane) {
		if (lane === pathLane)
			return AXIS;
		return this.top + (this.rows.get(lane) ?? NaN) * ROW - this.scroller.scrollTop;
	}

	/** @param {MouseEvent} event */
	spotAt({ offsetX: x, offsetY: y }) {
		const row = Math.floor((y - this.top + this.scroller.scrollTop) / ROW);
		const lane = y < this.top ? pathLane : this.lanes[row];

		return lane && x >= GUTTER && y >= AXIS ? lane.at(this.timeAt(x)) : null;
	}

	arrange() {
		const wanted = field('filter').value.toLowerCase();
		const threads = sortedThreads(field('order').value)
					.filter(lane => `${lane.name} ${lane.thread?.pid}`
								.toLowerCase()
								.includes(wanted));

		this.firstThread = threads[0];
		this.lanes =
			cpuLanes.filter(lane => lane.times[UNKNOWN] < lane.total).concat(threads);
		this.rows = new Map(this.lanes.map((lane, row) => [lane, row]));
		byId('extent').style.height = this.top + this.lanes.length * ROW + 'px';
		this.redraw();
	}

	redraw() {
		if (this.stale)
			return;
		this.stale = true;
		requestAnimationFrame(() => {
			const ns = this.to - this.from;

			this.stale = false;
			byId('range').textContent = `${formatTime(ns)}, from ${
				formatTime(this.from, Math.max(ns / 100, 1))}`;
			this.canvas.style.height = this.scroller.clientHeight + 'px';
			new Painter(this).paint();
		});
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	show(from, to) {
		const ns = Math.min(Math.max(to - from, NARROWEST_NS), capture.to - capture.from);

		this.from = clamp(from, capture.from, capture.to - ns);
		this.to = this.from + ns;
		this.redraw();
	}

	/**
	 * @param {number} factor
	 * @param {number} pivot the time that stays in its place
	 */
	zoom(factor, pivot = (this.from + this.to) / 2) {
		const by = Math.max(factor, NARROWEST_NS / (this.to - this.from || 1));

		this.show(pivot - (pivot - this.from) * by, pivot + (this.to - pivot) * by);
	}

	/** @param {number} ns */
	pan(ns) {
		this.show(this.from + ns, this.to + ns);
	}

	/** @param {Spot | null} spot */
	select(spot) {
		this.selected = spot;
		this.onSelect(spot);
		this.redraw();
	}

	/**
	 * Selects a piece, and brings it into view.
	 * @param {Spot} spot
	 */
	reveal(spot) {
		if (spot.lane.thread && !this.rows.has(spot.lane)) {
			field('filter').value = '';
			this.arrange();
		}

		const y = this.yOf(spot.lane), height = this.scroller.clientHeight;

		if (spot.lane !== pathLane && (y < this.top || y > height - ROW))
			this.scroller.scrollTop += y - height / 2;
		if (spot.end <= this.from || spot.start >= this.to)
			this.pan((spot.start + spot.end - this.from - this.to) / 2);
		this.select(spot);
	}

	/**
	 * @param {number} start
	 * @param {number} end
	 */
	showAround(start, end) {
		this.show(start - (end - start) / 2, end + (end - start) / 2);
	}

	fitSelected() {
		if (this.selected)
			this.showAround(this.selected.start, this.selected.end);
	}

	/** @param {number} by */
	step(by) {
		const spot = this.selected;

		if (spot?.lane.pieces[spot.index + by])
			this.reveal(new Spot(spot.lane, spot.index + by));
	}

	/** @param {WheelEvent} event over the labels, it scrolls as anywhere else */
	onWheel(event) {
		const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW;

		if (event.offsetX < GUTTER)
			return;
		event.preventDefault();
		this.zoom(Math.exp(event.deltaY * unit / 300), this.timeAt(event.offsetX));
		this.pan(event.deltaX * unit / this.plotWidth * (this.to - this.from));
	}

	/** @param {PointerEvent} event */
	onPress(event) {
		const { offsetX: x, offsetY: y } = event;

		if (event.button)
			return;
		this.canvas.setPointerCapture(event.pointerId);
		this.grip = {
			x,
			y,
			time: this.timeAt(x),
			scroll: this.scroller.scrollTop,
			moved: false
		};
	}

	/** @param {PointerEvent} event */
	onMove(event) {
		const { grip } = this;
		const spot = grip ? null : this.spotAt(event);

		showTip(event, spot ? `${(spot.inThread() || spot).lane.name}\n${
					      formatTime(spot.ns)} ${spot.words}` :
				      '');
		if (!grip || (!grip.moved && Math.hypot(event.offsetX - grip.x,
							event.offsetY - grip.y) < DRAG_PIXELS))
			return;
		grip.moved = true;
		this.pan(grip.time - this.timeAt(event.offsetX));
		this.scroller.scrollTop = grip.scroll + grip.y - event.offsetY;
	}

	/** @param {PointerEvent} event */
	onRelease(event) {
		if (this.grip && !this.grip.moved)
			this.select(this.spotAt(event));
		this.grip = null;
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const stride = (this.to - this.from) / 5;
		/** @type {[string[], () => void][]} */
		const bindings = [
			[['w', '+', '='], () => this.zoom(1 / ZOOM_STEP)],
			[['s', '-'], () => this.zoom(ZOOM_STEP)],
			[['a', 'arrowleft'], () => this.pan(-stride)],
			[['d', 'arrowright'], () => this.pan(stride)],
			[['0'], () => this.show(capture.from, capture.to)],
			[['f'], () => this.fitSelected()],
			[['n'], () => this.step(1)],
			[['p'], () => this.step(-1)],
			[['escape'], () => this.select(null)],
		];
		const binding = bindings.find(([keys]) => keys.includes(event.key.toLowerCase()));

		if (!binding || event.ctrlKey || event.metaKey || event.altKey ||
		    document.activeElement?.matches('input, select'))
			return;
		event.preventDefault();
		binding[1]();
	}
}

/**
 * Threads that never ran come last in any order.
 * @param {string} order
 */
function sortedThreads(order) {
	const task = (/** @type {Lane} */ lane) => lane.thread?.task || 0;
	const lanes = [...threadLanes].sort((a, b) => task(a) - task(b));
	/** @type {Map<number | undefined, number>} */
	const firstOfProcess =
		new Map([...lanes].reverse().map(lane => [lane.thread?.pid, task(lane)]));
	/** @type {Record<string, (lane: Lane) => number>} */
	const ranks = {
		process: lane => firstOfProcess.get(lane.thread?.pid) || 0,
		cpu: lane => -lane.onCpu,
		path: lane => lane.critical[0]?.[0] ?? capture.to,
	};

	return lanes.sort((a, b) => Number(!a.onCpu) - Number(!b.onCpu) ||
				    ranks[order](a) - ranks[order](b));
}
