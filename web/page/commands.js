/* The command that gives the same answer in a terminal. */
'use strict';

/** @type {Record<string, string>} */
const TABLE_COMMANDS = {
	findings: 'report --by finding',
	threads: 'report --by thread',
	processes: 'ps --flat',
	syscalls: 'report --by syscall',
	requests: 'requests --limit 0',
	endpoints: 'requests --endpoints',
};

/**
 * What the parameters leave open is as the page was exported.
 * @param {Params} params
 */
function scopeOptions({ task, from = capture.from, to = capture.to }) {
	return (task ? ` --task ${task}` : capture.filter) +
	       (from ? ` --from ${formatSeconds(Number(from))}` : '') +
	       (to < capture.duration ? ` --to ${formatSeconds(Number(to))}` : '');
}

/**
 * @param {string} words the command and its own options
 * @param {Params} params
 */
function commandFor(words, params) {
	const native = capture.native && /^(why|stacks|diff)/.test(words) ? ' --native' : '';
	const before = words.startsWith('diff') ? ` ${capture.before}` : '';

	return `weft ${words}${native}${params.request ? '' : scopeOptions(params)}${before} ${
		capture.file}`;
}

/** @param {Params} params */
function whyCommand(params) {
	if (params.request)
		return commandFor(`why --request ${params.request}`, params);
	return commandFor(params.goroutine ? `why --goroutine ${params.goroutine}` : 'why', params);
}

/** @param {string} command */
function commandLine(command) {
	/* A line must not break after the hyphens of an option. */
	const code = element('code', '',
			     ...command.split(/(--\S+)/).map(
				     (part, i) => i % 2 ? element('span', '', part) : part));
	const copy = button('Copy', () => {
		getSelection()?.selectAllChildren(code);
		navigator.clipboard?.writeText(command).catch(
			() => copy.textContent = 'Press Ctrl-C');
	});

	return element('div', 'command', code, copy);
}
