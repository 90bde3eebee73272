// SPDX-License-Identifier: GPL-2.0-or-later
// The tables that the command put into the page.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string | null} heading
 * @property {"time" | "duration" | "weight" | "amount" | "prose" | "text" | "id"} type
 * @property {any[]} values Times count from the origin, since doubles cannot hold them all.
 */

/** @typedef {Record<string, any>} Row */

export class Table {
  /** @param {{name: string, title: string | null, leftOut: number, columns: Column[]}} stored */
  constructor(stored) {
    this.name = stored.name;
    this.title = stored.title ?? stored.name;
    this.leftOut = stored.leftOut;
    this.columns = stored.columns;
    this.length = stored.columns[0]?.values.length ?? 0;
  }

  /** @param {string} name */
  has(name) {
    return this.columns.some((column) => column.name === name);
  }

  /** @param {string} name */
  values(name) {
    return this.columns.find((column) => column.name === name)?.values ?? [];
  }

  /** @returns {Row[]} */
  rows() {
    return Array.from({ length: this.length }, (_, index) =>
      Object.fromEntries(this.columns.map((column) => [column.name, column.values[index]])),
    );
  }
}

export const data = {
  origin: 0n,
  /** The rows of `tree` lead from functions to their callers. */
  isInverted: false,
  /** @type {string | null} About the addresses that were taken out. */
  remark: null,
  /** @type {{name: string, meaning: string, colour: string, order: number}[]} */
  causes: [],
  /** @type {Table[]} */
  tables: [],
};

/**
 * Returns an empty table if the report has none of this name.
 * @param {string} name
 */
export function tableNamed(name) {
  return (
    data.tables.find((table) => table.name === name) ??
    new Table({ name, title: null, leftOut: 0, columns: [] })
  );
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();

  for (const item of items) {
    const group = groups.get(keyOf(item));

    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** @param {any[]} values */
function addUpDifferences(values) {
  let sum = 0;

  for (let i = 0; i < values.length; i++) {
    if (typeof values[i] === "number") values[i] = sum += values[i];
  }
}

export async function loadData() {
  const letters = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(letters.length);

  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const stored = await new Response(stream).json();

  data.origin = BigInt(stored.origin);
  data.isInverted = stored.inverted;
  data.remark = stored.remark;
  data.causes = stored.causes;
  for (const item of stored.tables) data.tables.push(new Table(item));
  for (const column of data.tables.flatMap((table) => table.columns)) {
    if (column.type === "time") addUpDifferences(column.values);
  }
}
