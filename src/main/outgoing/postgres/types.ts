// The built-in types, whose numbers are the same on every server.

/** Each has its number, that of its array, and its size if that is fixed. */
const BUILT_IN: Record<string, [oid: number, arrayOid: number, size?: number]> = {
  bool: [16, 1000, 1],
  bytea: [17, 1001],
  char: [18, 1002, 1],
  name: [19, 1003, 64],
  int8: [20, 1016, 8],
  int2: [21, 1005, 2],
  int4: [23, 1007, 4],
  regproc: [24, 1008, 4],
  text: [25, 1009],
  oid: [26, 1028, 4],
  xid: [28, 1011, 4],
  json: [114, 199],
  xml: [142, 143],
  point: [600, 1017, 16],
  cidr: [650, 651],
  float4: [700, 1021, 4],
  float8: [701, 1022, 8],
  money: [790, 791, 8],
  macaddr: [829, 1040, 6],
  inet: [869, 1041],
  bpchar: [1042, 1014],
  varchar: [1043, 1015],
  date: [1082, 1182, 4],
  time: [1083, 1183, 8],
  timestamp: [1114, 1115, 8],
  timestamptz: [1184, 1185, 8],
  interval: [1186, 1187, 16],
  timetz: [1266, 1270, 12],
  bit: [1560, 1561],
  varbit: [1562, 1563],
  numeric: [1700, 1231],
  regclass: [2205, 2210, 4],
  regtype: [2206, 2211, 4],
  record: [2249, 2287],
  void: [2278, 0, 4],
  uuid: [2950, 2951, 16],
  tsvector: [3614, 3643],
  jsonb: [3802, 3807],
  int4range: [3904, 3905],
  numrange: [3906, 3907],
  tsrange: [3908, 3909],
  tstzrange: [3910, 3911],
  daterange: [3912, 3913],
  int8range: [3926, 3927],
}

const OIDS = new Map(
  Object.entries(BUILT_IN).flatMap(([name, [oid, arrayOid]]): [string, number][] =>
    arrayOid
      ? [
          [name, oid],
          [`${name}[]`, arrayOid],
        ]
      : [[name, oid]],
  ),
)
const NAMES = new Map([...OIDS].map(([name, oid]) => [oid, name]))

export const typeNamed = (oid: number): string => NAMES.get(oid) ?? String(oid)
export const sizeOf = (type = 'text'): number => BUILT_IN[type]?.[2] ?? -1

export function oidOf(type = 'text'): number {
  const oid = /^\d{1,10}$/.test(type) ? Number(type) : OIDS.get(type)
  if (oid === undefined)
    throw new Error(`"${type}" is no type: use a name such as int4 or text[], or a number`)
  return oid
}
