/* A flame graph, with callers above their callees. */
'use strict';

const FRAME_HEIGHT = 18;
const THINNEST = 0.001; /* of the width: a thinner frame shows once it is zoomed to */
const SHADES = 4;

/**
 * A stack is as wide as on its larger side, so that one which has vanished still shows.
 * @typedef {Omit<FlameNode, 'parent' | 'children'> & {parent: Box | null, children: Box[], flags: number,
 *           offCpu: number, width: number}} Box
 */

/**
 * @param {ProfileData & Answer} profile
 * @returns {Box}
 */
function layOut({ nodes, tables }) {
	/** @type {Box[]} */
	const boxes = [];
	const sum = (/** @type {Box[]} */ list, /** @type {'after' | 'before' | 'width'} */ key) =>
		list.reduce((ns, box) => ns + box[key], 0);

	for (const [parent, name, flags, after, before, offCpu] of nodes) {
		/** @type {Box} */
		const box = {
			name: tables.names[name],
			parent: boxes[parent] ?? null,
			children: [],
			flags,
			after,
			before,
			offCpu,
			width: 0
		};

		box.parent?.children.push(box);
		boxes.push(box);
	}
	for (const box of [...boxes].reverse()) {
		const { children } = box;

		box.width = sum(children, 'width') + Math.max(box.after - sum(children, 'after'),
							      box.before - sum(children, 'before'));
		children.sort((a, b) => b.width - a.width);
	}
	return boxes[0];
}

/** @param {Box} box */
function namesDownTo(box) {
	const names = [];

	for (let at = box; at.parent; at = at.parent)
		names.unshift(at.name);
	return names;
}

class Flame {
	/**
	 * @param {ProfileData & Answer} profile
	 * @param {boolean} compares
	 */
	constructor(profile, compares) {
		this.least = profile.least;
		this.compares = compares;
		this.root = layOut(profile);
		this.element = element('div', 'frames');
		this.element.onpointerleave = hideTip;
		/** @type {Map<Box, HTMLElement>} */
		this.drawn = new Map();
		this.found = searchFlame(this.root, '');
		this.basis = '';
	}

	/** As far along the address's names as this graph has them. */
	get focus() {
		let focus = this.root;

		for (const name of address.place.frame.split('\n')) {
			const child = focus.children.find(each => each.name === name);

			if (!child)
				break;
			focus = child;
		}
		return focus;
	}

	/**
	 * Warm is on a CPU and cool is off it. In a comparison, red has gained time and blue has lost.
	 * @param {Box} box
	 */
	looksOf({ flags, before, after, offCpu }) {
		const shade =
			Math.round(SHADES * Math.abs(after - before) / Math.max(before, after, 1));

		if (this.compares)
			return shade ? `${after > before ? 'more' : 'less'} shade${shade}` : 'note';
		if (flags & FRAME.note)
			return 'note';
		return `${flags & FRAME.kernel ? 'kernel' : 'user'}-${
			offCpu > after / 2 ? 'off' : 'on'}`;
	}

	/** @param {Box} box */
	describe({ name, before, after, offCpu }) {
		const mixed = offCpu && offCpu < after ?
				      `, ${formatDuration(offCpu)} of it off CPU` :
				      '';

		if (this.compares)
			return `${name}\n${formatDuration(before)} before, ${
				formatDuration(after)} after: ${formatChange(after - before)}`;
		return `${name}\n${formatDuration(after)}, ${
			formatShare(after, this.root.after)} of all${mixed}`;
	}

	/**
	 * @param {Box} box
	 * @param {number} depth
	 * @param {number} left as a share of the graph, as is the width
	 * @param {number} width
	 */
	addFrame(box, depth, left, width) {
		const made = element('div', this.looksOf(box), box.name);

		made.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; top: ${
			depth * FRAME_HEIGHT}px`;
		made.classList.toggle('match', this.found.matches.has(box));
		made.tabIndex = -1;
		made.onpointermove = event => showTip(event, this.describe(box));
		made.onclick = () => address.go({ frame: namesDownTo(box).join('\n') });
		made.onkeydown = event => this.onKey(event, box);
		this.drawn.set(box, made);
		return made;
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {Box} box
	 */
	onKey(event, box) {
		const siblings = box.parent?.children ?? [], place = siblings.indexOf(box);
		/** @type {Record<string, Box | null | undefined>} */
		const moves = {
			ArrowUp: box.parent,
			ArrowDown: box.children.find(child => this.drawn.has(child)),
			ArrowLeft: siblings[place - 1],
			ArrowRight: siblings[place + 1],
			Enter: box,
		};
		const next = moves[event.key], made = next && this.drawn.get(next);

		if (!(event.key in moves))
			return;
		event.preventDefault();
		if (!next || !made)
			return;
		made.focus();

		const { x, y } = made.getBoundingClientRect();

		showTip({ clientX: x, clientY: y }, this.describe(next));
		if (event.key === 'Enter')
			made.click();
	}

	/** @param {Box} focus */
	draw(focus) {
		const callers = namesDownTo(focus).length;
		const unseen = [{ box: focus, depth: callers, left: 0 }];
		let deepest = 0;

		this.drawn.clear();
		for (let box = focus.parent, depth = callers - 1; box; box = box.parent, depth--)
			this.addFrame(box, depth, 0, 1).classList.add('caller');
		for (let next; (next = unseen.pop());) {
			const { box, depth } = next;
			const made = this.addFrame(box, depth, next.left, box.width / focus.width);
			let { left } = next;

			deepest = Math.max(deepest, depth);
			for (const child of box.children) {
				if (child.width >= THINNEST * focus.width)
					unseen.push({ box: child, depth: depth + 1, left });
				else if (this.found.matches.has(child) ||
					 this.found.holders.has(child))
					made.classList.add('hides-match');
				left += child.width / focus.width;
			}
		}

		const frames = document.createDocumentFragment();

		this.drawn.forEach(made => frames.append(made));
		this.element.replaceChildren(frames);
		this.element.style.height = (deepest + 1) * FRAME_HEIGHT + 'px';
	}

	update() {
		const { focus } = this, { frame, search } = address.place;
		const hadFocus = this.element.contains(document.activeElement);

		if (this.basis === `${search}\n${frame}` || !focus.width)
			return;
		this.basis = `${search}\n${frame}`;
		this.found = searchFlame(focus, search);
		this.draw(focus);

		const entry = /** @type {HTMLElement} */ (this.drawn.get(focus));

		entry.tabIndex = 0;
		if (hadFocus)
			entry.focus({ preventScroll: true });
		if (!timeline.pointer)
			hideTip();
	}

	get status() {
		const { root, least } = this;
		const left =
			least ? `Frames under ${formatDuration(least)} count as their callers` : '';

		if (!root.width)
			return 'There is no time of this kind here.';
		if (address.place.search.trim())
			return `${least ? 'At least ' : ''}${
				describeFound(this.focus, this.found, this.compares)}.`;

		const [before, after] = [root.before, root.after].map(formatDuration);
		const total =
			this.compares ?
				`${before} before, ${
					after} after. Red has gained time, and blue has lost` :
				`${after} in all`;

		return [total, left].filter(part => part).map(part => `${part}.`).join(' ');
	}
}
