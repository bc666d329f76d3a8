/**
 * What the kernel and its callers must agree on. This is the only file of the folder that both compile: the rest is
 * AssemblyScript, which `scripts/build-kernel.mjs` turns into WebAssembly.
 */

/** A cell is two 32-bit words: the address of its text, and its length with the flags below. */
export const CELL_BYTES = 8
export const IS_NULL = -0x80000000
export const IS_QUOTED = 0x40000000
/** Its quotes are still written twice. Most columns are never read, so they are undone only on use. */
export const IS_DOUBLED = 0x20000000
export const LENGTH_MASK = 0x1fffffff

/**
 * A row's cells follow four words: its line from 0, its number of fields, and the addresses of its start and end. Only
 * a misfit, or a row of a dialect that keeps all, is sure to have the last.
 */
export const ROW_HEAD_BYTES = 16
/** Set in the number of fields if each cell stands in the text as it would be printed: in quotes only if it needs them. */
export const IS_AS_PRINTED = 0x40000000

/** The kernel reads and writes whole vectors, so every buffer has this much room to spare on both sides. */
export const MARGIN_BYTES = 128

/** Why `indexRows` returned. */
export const DONE = 0
export const INDEX_FULL = 1
export const UNCLOSED_QUOTE = 2
export const TEXT_AFTER_QUOTE = 3

/** The switches of a dialect. */
export const SKIPS_SPACE = 1
export const EMPTY_IS_NULL = 2
export const QUOTED_NULLS = 4
export const PADS_ROWS = 8
export const SKIPS_BLANK_ROWS = 16
/** Every record is kept as it is, whatever its width, comments and blank lines too. */
export const KEEPS_ALL = 32
export const KEEPS_NULL_ROWS = 64

// The forms that a column can have.
/**
 * Neighbouring cells, printed with one copy in a row that has `IS_AS_PRINTED`. An entry for each of the cells follows
 * the span's own, and is used in every other row.
 */
export const SPAN = -1
export const CELLS = 0
export const TEXT = 1
export const INT = 2
export const FLOAT = 3
export const DECIMAL = 4
export const DATE = 5
export const DATETIME = 6
export const INSTANT = 7
/** A decimal of 128 bits, which only the engine gives. */
export const WIDE_DECIMAL = 8
/** No cell, but where the row's record is in its file: two words, its length and then its offset. */
export const EXTENT = 9

/** The engine's text is 16 bytes: a length, and then either the text or its first four bytes and a pointer. */
export const TEXT_BYTES = 16
export const LONGEST_INLINE = 12
/** The longest text, in bytes, that a group's code can stand for. */
export const LONGEST_CODED = 15
/** A hash table of such texts has 1024 entries, so that the few of them seldom collide. */
export const TEXT_TABLE_BYTES = 32_768

/**
 * A column to print is five words: its form, its data, its stride, its validity mask and its heap. For a span, the last
 * two are the rows' heads and its number of cells. A vector has one of the next two in place of a stride.
 */
export const COLUMN_BYTES = 20
export const BY_SOURCE_ROW = 0
export const BY_RESULT_ROW = 4

/** A row to print is two words, at those offsets: its number in the block, and its number in the engine's vectors. */
export const PAIR_BYTES = 8

/** The switches of printing. */
export const QUOTES_ALL = 1
/** Tabbed text: a backslash escapes, and `\N` is null. */
export const ESCAPES = 2
export const FINDS_FORMULAS = 4
export const ENDS_WITH_CR = 8
export const ENDS_WITH_LF = 16

/** Parquet's physical types, by the format's own numbers. A `FIXED` is a decimal of 16 bytes, the highest first. */
export const BOOLEAN = 0
export const INT32 = 1
export const INT64 = 2
export const FLOAT32 = 4
export const DOUBLE = 5
export const BYTE_ARRAY = 6
export const FIXED = 7

/**
 * A slice is one partition's rows of one block, on their way to Parquet. It starts with three words: its length, its
 * number of rows, and the offset of the next column to unpack. Each column has the length of its values in a word, a
 * validity mask, and the values in the plain encoding.
 */
export const SLICE_HEAD_BYTES = 12

/** A dictionary starts with four words: its number of entries, the most it takes, their end, and the end of their room. */
export const DICTIONARY_HEAD_BYTES = 16
/** For each entry that it can take: its first 16 bytes, its address, and four slots of a hash table. */
export const DICTIONARY_ENTRY_BYTES = 28
