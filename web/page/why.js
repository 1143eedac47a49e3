/* What weft why says, in the panel beside the timeline. */
'use strict';

/**
 * Innermost first, as a debugger prints it.
 * @param {string} title
 * @param {StackFrame[]} frames
 */
function stackList(title, frames) {
	const items = frames.map(({ name, flags, file, line }) => {
		const kind = flags & FRAME.note ? 'note' : '';

		return element('li', flags & FRAME.kernel ? 'kernel' : kind,
			       name + (flags & FRAME.guessed ? '?' : ''),
			       element('span', 'quiet', line ? ` ${file}:${line}` : ''));
	});
	const inKernel = frames.findIndex(frame => !(frame.flags & FRAME.kernel));

	if (!frames.length)
		return [];
	/* The program's own frames are what is looked for, and the kernel's would push them away. */
	if (inKernel > 1) {
		const kernel = element('ol', '', ...items.splice(0, inKernel));

		items.unshift(
			element('li', 'kernel',
				element('details', '',
					element('summary', '', `${inKernel} frames in the kernel`),
					kernel)));
	}
	return [element('h4', '', title), element('ol', 'stack', ...items)];
}

/**
 * @param {Cause} cause
 * @param {WhyData & Answer} why
 */
function causeLine(cause, why) {
	const share = { ns: cause.ns, whole: why.total, words: cause.text, color: 'path' };
	const evidence = [
		...stackList('At', unfoldStack(why.tables, cause.stack)),
		...cause.hot.length ? [quiet(`Hottest: ${cause.hot.join(', ')}`)] : [],
		...stackList('Awaited at', unfoldStack(why.tables, cause.waiterStack)),
	];

	if (!evidence.length)
		return shareLine('div', share);

	const details = element('details', 'cause', shareLine('summary', share), ...evidence);

	details.toggleAttribute('open', cause === why.causes[0]);
	return details;
}

/** @param {WhyData & Answer} why */
function describeCauses(why) {
	const shown = why.causes.filter((cause, i) => !i || cause.ns >= why.total / 200);
	const rest = why.total - shown.reduce((sum, cause) => sum + cause.ns, 0);
	const smaller = why.causeCount - shown.length;
	const words = `${formatCount(smaller)} smaller cause${smaller === 1 ? '' : 's'}`;

	return [
		element('p', 'sentence', why.sentence),
		element('p', 'weight', why.weight),
		element('div', 'causes', ...shown.map(cause => causeLine(cause, why)),
			...rest ?
				[shareLine('div',
					   { ns: rest, whole: why.total, words, color: 'path' })] :
				[]),
		...why.advice ? [quiet(why.advice)] : [],
	];
}

/**
 * @param {Question<WhyData>} question
 * @param {Params} params
 */
function describeWhy({ answer }, params) {
	let body = [quiet('Following the waits…')];

	if (answer?.failed)
		body = [];
	else if (answer)
		body = answer.text ? [element('pre', '', answer.text)] : describeCauses(answer);
	return element('section', 'why', element('h3', '', 'Why'), ...body,
		       ...answer ? notesOf(answer) : [], commandLine(whyCommand(params)));
}
