// Problems in a YAML file, by line and column.
import type { PolicyProblem } from '../../shared/policies.ts'
import { positionsIn } from '../system/positions.ts'
import type { Finding } from './fields.ts'

export function located(text: string, findings: Finding[]): PolicyProblem[] {
  if (findings.length === 0) return []
  const positionOf = positionsIn(text)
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
