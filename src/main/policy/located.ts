// Problems in a YAML file, by line and column.
import type { PolicyProblem } from '../../shared/policies.ts'
import type { Finding } from './fields.ts'

export function located(text: string, findings: Finding[]): PolicyProblem[] {
  if (findings.length === 0) return []
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)]
  const positionOf = (offset: number) => {
    // By halving, since a mock asks for the line of each of its entries.
    let line = 0
    for (let step = 2 ** Math.floor(Math.log2(lineStarts.length)); step >= 1; step /= 2)
      if ((lineStarts[line + step] ?? Infinity) <= offset) line += step
    return { line: line + 1, column: offset - (lineStarts[line] ?? 0) + 1 }
  }
  return findings.map(({ severity, message, start, end }) => {
    const { line, column } = positionOf(start)
    // Only the first line of a map or list is marked, and an empty place is one character wide.
    const width = text.slice(start, end).search(/[\r\n]|$/)
    return { severity, message, line, column, endLine: line, endColumn: column + Math.max(1, width) }
  })
}

export const describeProblems = (file: string, problems: PolicyProblem[]): string =>
  problems
    .map(
      ({ severity, line, column, message }) =>
        `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message.replaceAll(/\p{Cc}/gu, ' ')}`,
    )
    .join('\n')
