/* Zooms and searches a flame graph. It takes names from the picture, and only ever as text. */
'use strict';

(() => {
	/**
	 * @typedef {object} Frame
	 * @property {Element} element
	 * @property {string} name in lower case
	 * @property {number} left in percent of the whole, as is the width
	 * @property {number} width
	 * @property {number} top
	 */

	const NAME_MIN_PIXELS = 24;

	/** @param {string} id */
	const part = (id) => /** @type {Element} */ (document.getElementById(id));
	const search = /** @type {HTMLInputElement} */ (part('search'));
	const hint = part('details').textContent;

	/** @type {Frame[]} */
	const frames = Array.from(
		part('frames').children,
		(element) => ({
			element,
			name: (element.querySelector('text')?.textContent ?? '').toLowerCase(),
			left: parseFloat(element.getAttribute('x') ?? ''),
			width: parseFloat(element.getAttribute('width') ?? ''),
			top: parseFloat(element.getAttribute('y') ?? ''),
		}));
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
	}

	/* A match within another adds nothing to the share. */
	function highlight() {
		const word = search.value.toLowerCase();
		let share = 0;
		let end = 0;

		for (const frame of [...frames].sort((a, b) => a.left - b.left)) {
			if (!frame.element.classList.toggle('match',
							    !!word && frame.name.includes(word)))
				continue;
			share += Math.max(0, frame.left + frame.width - Math.max(frame.left, end));
			end = Math.max(end, frame.left + frame.width);
		}
		part('matched').textContent = word ? `${share.toFixed(1)}% matched` : '';
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		if (event.key === 'Escape') {
			search.value = '';
			highlight();
			zoom(root);
		} else if (event.key === '/' && document.activeElement !== search) {
			event.preventDefault();
			search.focus();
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
	zoom(root);
})();
