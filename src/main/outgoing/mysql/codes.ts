// The protocol's numbers, and the words that stand for its flags in a mock file.

export const CAN = {
  /** Unset by MariaDB and its clients, to say that extended capabilities follow. */
  beMysql: 1,
  nameDatabase: 1 << 3,
  compress: 1 << 5,
  protocol41: 1 << 9,
  tls: 1 << 11,
  secureLogin: 1 << 15,
  namePlugin: 1 << 19,
  longLogin: 1 << 21,
  trackSession: 1 << 23,
  omitEof: 1 << 24,
  omitColumns: 1 << 25,
  zstd: 1 << 26,
  queryAttributes: 1 << 27,
}

export const MARIADB_CAN = { bulk: 1 << 2, extendedTypes: 1 << 3, cacheColumns: 1 << 4, bulkResults: 1 << 5 }

export const COMMAND = {
  quit: 0x01,
  initDatabase: 0x02,
  query: 0x03,
  fieldList: 0x04,
  ping: 0x0e,
  changeUser: 0x11,
  prepare: 0x16,
  execute: 0x17,
  longData: 0x18,
  close: 0x19,
  resetStatement: 0x1a,
  setOption: 0x1b,
  fetch: 0x1c,
  reset: 0x1f,
  bulkExecute: 0xfa,
}

/** A reply's first byte. */
export const MARK = { ok: 0x00, localFile: 0xfb, null: 0xfb, end: 0xfe, error: 0xff }

export const STATUS = {
  autocommit: 1 << 1,
  moreResults: 1 << 3,
  cursorExists: 1 << 6,
  lastRowSent: 1 << 7,
  sessionChanged: 1 << 14,
}

export const UNSIGNED_COLUMN = 1 << 5
export const BINARY_COLLATION = 63

/** From the lowest bit up. */
function vocabulary(what: string, list: string) {
  const words = list.split(/\s+/)
  return {
    wordsOf: (flags: number) => words.filter((_, bit) => flags & (1 << bit)).join(' '),
    flagsOf: (text: string) =>
      (text.match(/[^\s,]+/g) ?? []).reduce((flags, word) => {
        if (!words.includes(word)) throw new Error(`"${word}" is not ${what}`)
        return flags | (1 << words.indexOf(word))
      }, 0),
  }
}

export const statuses = vocabulary(
  'a status',
  `in_transaction autocommit reserved more_results no_good_index no_index cursor_exists last_row_sent
   database_dropped no_backslash_escapes metadata_changed slow out_parameters read_only session_changed ansi_quotes`,
)

export const columnFlags = vocabulary(
  'a flag of a column',
  `not_null primary_key unique_key multiple_key blob unsigned zerofill binary enum auto_increment timestamp set
   no_default on_update_now part_key number`,
)
