/* Searches a flame graph, whether or not its frames are wide enough to be drawn. */
'use strict';

/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {FlameNode | null} parent
 * @property {FlameNode[]} children
 * @property {number} after its time, with that of its callees
 * @property {number} before the same in the capture that it is compared with
 *
 * @typedef {object} Found
 * @property {Set<FlameNode>} matches
 * @property {Set<FlameNode>} holders those that have a match beneath them
 * @property {number} after the time of the matches, in which one within another counts once
 * @property {number} before
 */

/**
 * Looks at the focus and what is beneath it. The root is no function, and never matches.
 * @param {FlameNode} focus
 * @param {string} text
 * @returns {Found}
 */
function searchFlame(focus, text) {
	const word = text.trim().toLowerCase();
	/** @type {Found} */
	const found = { matches: new Set(), holders: new Set(), after: 0, before: 0 };
	const unseen = word ? [{ node: focus, isCounted: false }] : [];

	for (let next; (next = unseen.pop());) {
		const { node, isCounted } = next;
		const matches = !!node.parent && node.name.toLowerCase().includes(word);

		if (matches) {
			found.matches.add(node);
			found.after += isCounted ? 0 : node.after;
			found.before += isCounted ? 0 : node.before;
			for (let up = node.parent; up && !found.holders.has(up); up = up.parent)
				found.holders.add(up);
		}
		for (const child of node.children)
			unseen.push({ node: child, isCounted: isCounted || matches });
	}
	return found;
}

/**
 * @param {FlameNode} focus
 * @param {Found} found
 * @param {boolean} compares
 */
function describeFound(focus, found, compares) {
	const most = 40;
	const name = focus.name.length > most ? focus.name.slice(0, most - 1) + '…' : focus.name;
	const whole = focus.parent ? `the time in ${name}` : 'all the time';
	/** @type {(part: number, all: number) => string} */
	const share = (part, all) => part && part < all / 2000 ?
					     '<0.1%' :
					     formatFixed(all ? 100 * part / all : 0, 1) + '%';

	if (!compares)
		return `${share(found.after, focus.after)} of ${whole} matches`;
	return `${share(found.before, focus.before)} before and ${
		share(found.after, focus.after)} after, of ${whole}, match`;
}
