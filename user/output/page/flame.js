/* The flame graph, with callers above their callees. */
'use strict';

const FRAME_HEIGHT = 20;
const THINNEST = 0.001; /* of the width: a thinner frame shows once it is zoomed to */

/** @typedef {{depth: number, name: string, flags: number, start: number, ns: number}} FlameNode */

/**
 * @param {Profile} profile
 * @returns {FlameNode[]}
 */
function layOut(profile) {
	const next = [0, 0]; /* by depth: where the next node starts */
	const nodes = profile.nodes.map(([depth, name, flags, ns]) => {
		const start = next[depth];

		next[depth] += ns;
		next[depth + 1] = start;
		return { depth, name: capture.names[name], flags, start, ns };
	});

	return [
		{ depth: 0, name: 'all threads', flags: FRAME.note, start: 0, ns: profile.total },
		...nodes
	];
}

/**
 * The hues are those of the timeline. The shade only tells neighbours apart.
 * @param {FlameNode} node
 */
function frameColor({ depth, name, flags }) {
	const shade = [...name].reduce((hash, c) => (hash * 31 + c.charCodeAt(0)) % 997, 0) % 10;

	if (depth <= 1)
		return '#cdd5e2';
	if (flags & FRAME.note)
		return '#e9ecf1';
	return flags & FRAME.kernel ? `hsl(${208 + shade}, 75%, ${77 + shade}%)` :
				      `hsl(${135 + 2 * shade}, 46%, ${70 + shade}%)`;
}

class Flame {
	constructor() {
		byId('view').append(
			...capture.flames.map(({ title }, i) => new Option(title, String(i))));
		this.profile = capture.flames[0];
		this.nodes = layOut(this.profile);
		this.focus = this.nodes[0];

		byId('view').onchange = () =>
			this.choose(capture.flames[Number(field('view').value)]);
		byId('search').oninput = () => this.draw();
		byId('frames').onmouseleave = event => showTip(event, '');
		this.draw();
	}

	/** @param {Profile} profile */
	choose(profile) {
		this.profile = profile;
		this.nodes = layOut(profile);
		this.focus = this.nodes[0];
		this.draw();
	}

	/** @param {FlameNode} node */
	matches(node) {
		const wanted = field('search').value.toLowerCase();

		return wanted !== '' && node.depth > 0 && node.name.toLowerCase().includes(wanted);
	}

	/** @param {FlameNode} node */
	frame(node) {
		const { focus } = this;
		const made = element('div', node.depth < focus.depth ? 'caller' : '', node.name);

		made.style.left = 100 * Math.max(node.start - focus.start, 0) / focus.ns + '%';
		made.style.width = 100 * Math.min(node.ns / focus.ns, 1) + '%';
		made.style.top = node.depth * FRAME_HEIGHT + 'px';
		made.style.background = this.matches(node) ? '#f7a8dc' : frameColor(node);
		made.onmousemove = event =>
			showTip(event, `${node.name}\n${formatTime(node.ns)}, ${
					       formatShare(node.ns, this.profile.total)}`);
		made.onclick = () => {
			this.focus = node;
			this.draw();
		};
		return made;
	}

	status() {
		const { total, least } = this.profile;
		const parts = [`${formatTime(total)} of thread time. Click a frame to zoom.`];
		let matched = 0, end = 0;

		/* A match under another match is counted already. */
		for (const node of this.nodes.filter(each => this.matches(each))) {
			matched += node.start >= end ? node.ns : 0;
			end = Math.max(end, node.start + node.ns);
		}
		if (field('search').value)
			parts.push(`${formatShare(matched, total)} matches.`);
		if (least)
			parts.push(
				`Frames under ${formatTime(least)} are merged into their callers.`);
		if (!capture.hasStacks)
			parts.push('Record with -g to get functions.');
		return parts.join(' ');
	}

	draw() {
		const { focus } = this;
		const frames = document.createDocumentFragment();
		let depth = 0;

		for (const node of this.nodes) {
			if (node.start >= focus.start + focus.ns ||
			    node.start + node.ns <= focus.start || node.ns < focus.ns * THINNEST)
				continue;
			frames.append(this.frame(node));
			depth = Math.max(depth, node.depth);
		}
		byId('frames').replaceChildren(frames);
		/* It never shrinks, or the page would jump under the pointer. */
		byId('frames').style.height =
			Math.max((depth + 1) * FRAME_HEIGHT, byId('frames').clientHeight) + 'px';
		byId('flame-status').textContent = this.status();
	}
}
