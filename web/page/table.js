/* A table that sorts by any column, and whose rows lead into the timeline. */
'use strict';

/** @typedef {Record<string, Cell>} TableRecord */

/**
 * @param {TableData} table
 * @returns {TableRecord[]}
 */
function recordsOf({ columns, rows: all }) {
	return all.map(cells => Object.fromEntries(columns.map(({ key }, i) => [key, cells[i]])));
}

/** @type {Record<string, (value: number) => string>} */
const CELL_FORMATS = {
	bool: value => value ? 'yes' : 'no',
	percent: value => `${formatFixed(value, 1)}%`,
	count: formatCount,
	size: formatSize,
	duration: formatDuration,
	change: formatChange,
	time: formatSeconds,
};

/**
 * As the command line has it. What was not seen is a dash.
 * @param {Cell} cell
 * @param {Column} column
 */
function formatCell(cell, { type }) {
	if (cell === null)
		return '-';
	return typeof cell === 'number' && type in CELL_FORMATS ? CELL_FORMATS[type](cell) :
								  String(cell);
}

/**
 * What was not seen comes last either way.
 * @param {TableRecord[]} records
 * @param {string} sort as for --sort: a key, and :asc or :desc
 */
function sortRecords(records, sort) {
	const [key, direction] = sort.split(':'), sign = direction === 'desc' ? -1 : 1;

	records.sort(({ [key]: a = null }, { [key]: b = null }) => {
		if (a === null || b === null)
			return Number(a === null) - Number(b === null);
		return sign * (Number(a > b) - Number(a < b));
	});
}

/** @param {Column} column */
function headingOf(column) {
	const [key, direction] = address.place.sort.split(':'), isSorted = key === column.key;
	const isAmount = !['text', 'number', 'time'].includes(column.type);
	const descends = isSorted ? direction !== 'desc' : isAmount;
	const sorter =
		button(column.title,
		       () => address.go({ sort: `${column.key}:${descends ? 'desc' : 'asc'}` }));
	const heading = element('th', column.type, sorter);

	sorter.id = `sort-${column.key}`;
	if (isSorted)
		heading.setAttribute('aria-sort',
				     direction === 'desc' ? 'descending' : 'ascending');
	return heading;
}

/**
 * Tab reaches the first row, and the arrows the others.
 * @param {HTMLElement} row
 * @param {() => void} action
 */
function makeChoosable(row, action) {
	row.tabIndex = -1;
	row.onclick = action;
	row.onkeydown = event => {
		/** @type {Record<string, Element | null>} */
		const moves = {
			ArrowUp: row.previousElementSibling,
			ArrowDown: row.nextElementSibling,
			Enter: row
		};
		const next = moves[event.key];

		if (next === undefined)
			return;
		event.preventDefault();
		if (next instanceof HTMLElement)
			next.focus();
		if (next === row)
			action();
	};
}

/**
 * @typedef {object} TableLooks
 * @property {Record<string, string>} [titles] by key: the columns to show, if not the command's own
 * @property {Record<string, string>} [types] likewise
 * @property {(record: TableRecord) => void} [choose]
 */

/**
 * @param {TableData} table
 * @param {TableLooks} looks
 */
function tableElement(table, { titles, types = {}, choose }) {
	const records = recordsOf(table);
	const retitled =
		Object.entries(titles ?? {})
			.flatMap(([key, title]) =>
					 table.columns.filter(column => column.key === key)
						 .map(column => ({
							      ...column,
							      title,
							      type: types[key] ?? column.type
						      })));
	const columns = (titles ? retitled : table.columns)
				.filter(({ key, title, sparse }) =>
						title &&
						(!sparse || records.some(record => record[key])));

	if (address.place.sort)
		sortRecords(records, address.place.sort);

	const lines = records.map((record, i) => {
		const row = element(
			'tr', '',
			...columns.map(column => element('td', column.type,
							 formatCell(record[column.key], column))));

		if (choose)
			makeChoosable(row, () => choose(record));
		if (choose && !i)
			row.tabIndex = 0;
		return row;
	});

	return element('table', '',
		       element('thead', '', element('tr', '', ...columns.map(headingOf))),
		       element('tbody', '', ...lines));
}

/**
 * @param {Cell} task
 * @param {Cell} start
 * @param {Cell} ns
 * @returns {Target}
 */
function targetOf(task, start, ns) {
	return {
		task: Number(task),
		...start === null || ns === null ?
			{} :
			{ start: Number(start), end: Number(start) + Number(ns) }
	};
}

/**
 * Its worst incident, whole.
 * @param {TableRecord} finding
 * @returns {Target}
 */
function targetOfFinding(finding) {
	return {
		task: Number(finding.max_task),
		start: Number(finding.max_at_ns),
		end: Number(finding.max_end_ns),
		request: Number(finding.max_request),
		goroutine: Number(finding.max_goroutine),
	};
}
