// Numbers of any size, compared by their digits.

/** `sign` × 0.`digits` × 10^`point`. The digits neither begin nor end with a zero. */
export interface Decimal {
  sign: -1 | 0 | 1
  digits: string
  point: number
}

const ZERO: Decimal = { sign: 0, digits: '', point: 0 }
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/

/** Expects a decimal number as JSON or YAML writes one. */
export function decimalOf(text: string): Decimal {
  const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? []
  const all = whole + fraction
  let start = 0
  let end = all.length
  while (all[start] === '0') start++
  while (end > start && all[end - 1] === '0') end--
  if (start === end) return ZERO
  return {
    sign: sign === '-' ? -1 : 1,
    digits: all.slice(start, end),
    point: whole.length - start + Number(exponent),
  }
}

/** Below zero if `a` is less than `b`, and zero if they are equal. */
export function compare(a: Decimal, b: Decimal): number {
  if (a.sign !== b.sign) return a.sign - b.sign
  if (a.point !== b.point) return a.point < b.point ? -a.sign : a.sign
  return a.digits === b.digits ? 0 : a.digits < b.digits ? -a.sign : a.sign
}

export const hasFraction = ({ digits, point }: Decimal): boolean => digits.length > point

/** Cut towards zero, and to no more than `most` either way. */
export function wholePart({ sign, digits, point }: Decimal, most = Number.MAX_SAFE_INTEGER): number {
  if (point <= 0) return 0
  return sign * (point > 16 ? most : Math.min(most, Number(digits.slice(0, point).padEnd(point, '0'))))
}

/** As Go prints a float, which has an exponent from a million up, but with every digit. */
export function goFloatText({ sign, digits, point }: Decimal): string {
  if (sign === 0) return '0'
  const minus = sign < 0 ? '-' : ''
  const pointAt = (at: number) =>
    digits.slice(0, at).padEnd(at, '0') + (digits.length > at ? `.${digits.slice(at)}` : '')
  const exponent = point - 1
  if (exponent < -4 || exponent >= 6)
    return `${minus}${pointAt(1)}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`
  return minus + (point > 0 ? pointAt(point) : `0.${'0'.repeat(-point)}${digits}`)
}
