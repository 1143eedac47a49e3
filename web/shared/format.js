/* Figures, spelled as user/base/units.c spells them. */
'use strict';

const NS_PER_SECOND = 1e9;

/**
 * As printf, which rounds a tie to the even digit.
 * @param {number} value
 * @param {number} digits
 */
function formatFixed(value, digits) {
	const isTie = value * 2 ** (digits + 1) % 2 === 1;
	const below = Math.floor(value * 10 ** digits);

	return (isTie && below % 2 === 0 ? below / 10 ** digits : value).toFixed(digits);
}

/** @param {number} ns */
function formatDuration(ns) {
	const seconds = Math.floor(ns / NS_PER_SECOND);
	const twoDigits = (/** @type {number} */ count) => String(count % 60).padStart(2, '0');
	let value = ns / 1000, unit = 0;

	if (seconds >= 3600)
		return `${Math.floor(seconds / 3600)}h${twoDigits(Math.floor(seconds / 60))}m`;
	if (seconds >= 600)
		return `${Math.floor(seconds / 60)}m${twoDigits(seconds)}s`;
	if (ns < 1000)
		return ns ? `${Math.round(ns)}ns` : '0';
	for (; value >= 999.5 && unit < 2; unit++)
		value /= 1000;
	return formatFixed(value, Number(value < 9.995) + Number(value < 99.95)) +
	       ['us', 'ms', 's'][unit];
}

/** @param {number} ns */
function formatChange(ns) {
	return (ns < 0 ? '-' : '+') + formatDuration(Math.abs(ns));
}

/**
 * A time as --from takes it.
 * @param {number} ns
 */
function formatSeconds(ns) {
	const digits = String(Math.abs(ns)).padStart(10, '0');

	return `${ns < 0 ? '-' : ''}${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

/**
 * A time, with as many digits as it takes to show a difference of one step.
 * @param {number} ns
 * @param {number} step
 */
function formatInstant(ns, step) {
	const power = Math.max(0, Math.min(Math.floor(Math.log10(ns || 1) / 3), 3));
	const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(step, 1))));

	return ns ? (ns / 1000 ** power).toFixed(digits) + ['ns', 'us', 'ms', 's'][power] : '0';
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	if (percent < 0.1)
		return part ? '<0.1%' : '0%';
	return formatFixed(percent, Number(percent < 9.95)) + '%';
}

/** @param {number} count */
function formatCount(count) {
	return count.toLocaleString('en');
}

/** @param {number} bytes */
function formatSize(bytes) {
	const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
	let value = bytes, unit = 0;

	for (; value >= 1023.95 && unit + 1 < units.length; unit++)
		value /= 1024;
	return `${formatFixed(value, unit ? 1 : 0)} ${units[unit]}`;
}
