/* Zooms and searches a flame graph. It takes names from the picture, and only ever as text. */
'use strict';

(() => {
	/**
	 * @typedef {object} Frame
	 * @property {Element} element
	 * @property {FlameNode} node
	 * @property {number} left in percent of the whole, as is the width
	 * @property {number} width
	 * @property {number} top
	 */

	const NAME_MIN_PIXELS = 24;

	/** @param {string} id */
	const part = (id) => /** @type {Element} */ (document.getElementById(id));
	const search = /** @type {HTMLInputElement} */ (part('search'));
	const hint = part('details').textContent;
	const compares = part('nodes').hasAttribute('data-compares');

	/**
	 * Each line is a node's parent, its name's line, its two times, and whether it is drawn.
	 * Those that are come in the order of the picture.
	 */
	function readFrames() {
		const names = (part('names').textContent ?? '').split('\n');
		const elements = part('frames').children;
		/** @type {FlameNode[]} */
		const nodes = [];
		/** @type {Frame[]} */
		const drawn = [];

		for (const line of (part('nodes').textContent ?? '').trim().split('\n')) {
			const [parent, name, after, before, isDrawn] = line.split(' ').map(Number);
			const node = {
				name: names[name],
				parent: nodes[parent] ?? null,
				children: [],
				after,
				before
			};
			const element = elements[drawn.length];

			node.parent?.children.push(node);
			nodes.push(node);
			if (isDrawn) {
				const [left, width, top] = ['x', 'width', 'y'].map(
					key => parseFloat(element.getAttribute(key) ?? ''));

				drawn.push({ element, node, left, width, top });
			}
		}
		return drawn;
	}

	const frames = readFrames();
	const drawnNodes = new Set(frames.map(frame => frame.node));
	const root = frames[0];
	let focus = root;

	/**
	 * Judges by the middle, since the edges have been rounded.
	 * @param {Frame} outer
	 * @param {Frame} inner
	 */
	function holds(outer, inner) {
		const middle = inner.left + inner.width / 2;

		return outer.top <= inner.top && outer.left < middle &&
		       middle < outer.left + outer.width;
	}

	/* A frame is marked too if a match beneath it is too narrow to be drawn. */
	function highlight() {
		const found = searchFlame(focus.node, search.value);
		const hides = (/** @type {FlameNode} */ child) => !drawnNodes.has(child) &&
								  (found.matches.has(child) ||
								   found.holders.has(child));

		for (const { element, node } of frames) {
			element.classList.toggle('match', found.matches.has(node));
			element.classList.toggle('hides-match', node.children.some(hides));
		}
		part('matched').textContent = search.value.trim() ?
						      describeFound(focus.node, found, compares) :
						      '';
	}

	/** @param {Frame} target */
	function zoom(target) {
		const pixels = document.documentElement.getBoundingClientRect().width;

		focus = target;
		for (const frame of frames) {
			const { classList } = frame.element;
			const above = frame !== focus && holds(frame, focus);
			const left = above ? 0 : (frame.left - focus.left) / focus.width;
			const width = above ? 1 : frame.width / focus.width;

			classList.toggle('above', above);
			classList.toggle('outside', !above && !holds(focus, frame));
			classList.toggle('narrow', width * pixels < NAME_MIN_PIXELS);
			frame.element.setAttribute('x', `${100 * left}%`);
			frame.element.setAttribute('width', `${100 * width}%`);
		}
		highlight();
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		if (event.key === 'Escape') {
			search.value = '';
			search.blur();
			zoom(root);
		} else if (event.key === '/' && document.activeElement !== search) {
			event.preventDefault();
			search.focus({ preventScroll: true });
		}
	}

	if (!root)
		return;
	for (const frame of frames) {
		frame.element.addEventListener('click', () => zoom(frame));
		frame.element.addEventListener('mouseenter', () => {
			part('details').textContent =
				frame.element.querySelector('title')?.textContent ?? '';
		});
	}
	part('frames').addEventListener('mouseleave',
					() => { part('details').textContent = hint; });
	search.addEventListener('input', highlight);
	window.addEventListener('keydown', onKey);
	window.addEventListener('resize', () => zoom(focus));
	window.addEventListener('scroll', () => part('header').setAttribute('y', String(scrollY)));
	zoom(root);
})();
