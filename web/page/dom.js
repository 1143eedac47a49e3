/* The document's data, and the few ways by which anything gets into the document. */
'use strict';

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id of an input or a select element */
function field(id) {
	return /** @type {HTMLInputElement} */ (byId(id));
}

/** @type {DocumentData} */
const documentData = JSON.parse(byId('data').textContent || '');
const { capture } = documentData;

/**
 * A string becomes a text node, so no name is ever taken for markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

/**
 * @param {string} words
 * @param {() => void} action
 */
function button(words, action) {
	const made = element('button', '', words);

	made.onclick = action;
	return made;
}

/** @param {string} text */
function quiet(text) {
	return element('p', 'quiet', text);
}

/**
 * What an analysis had to say, as its command says it on stderr.
 * @param {Answer} answer
 */
function notesOf(answer) {
	return answer.notes.map(note => element('p', answer.failed ? 'failure' : 'remark', note));
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
	return Math.max(least, Math.min(value, most));
}

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {string} text
 */
function showTip(pointer, text) {
	const tip = byId('tip');
	const below = pointer.clientY + 18;

	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = '0';
	tip.style.left = clamp(pointer.clientX + 14, 0, innerWidth - tip.offsetWidth - 8) + 'px';
	tip.style.top = (below + tip.offsetHeight < innerHeight ?
				 below :
				 pointer.clientY - tip.offsetHeight - 8) +
			'px';
}

function hideTip() {
	byId('tip').hidden = true;
}

/** What is under way. The page shows that there is some, and tells assistive technology. */
const work = {
	count: 0,

	/** @param {number} by */
	add(by) {
		this.count += by;
		document.body.setAttribute('aria-busy', String(this.count > 0));
	},
};

/** A call that waits until it has not been put off for a while. */
class Delay {
	/**
	 * @param {number} ms
	 * @param {() => void} action
	 */
	constructor(ms, action) {
		this.ms = ms;
		this.action = action;
		this.timer = 0;
	}

	start() {
		work.add(1);
		this.cancel();
		this.timer = window.setTimeout(() => this.flush(), this.ms);
	}

	cancel() {
		if (!this.timer)
			return;
		clearTimeout(this.timer);
		this.timer = 0;
		work.add(-1);
	}

	/** Makes a call that is waiting now. */
	flush() {
		if (!this.timer)
			return;
		work.add(1);
		this.cancel();
		this.action();
		work.add(-1);
	}
}
