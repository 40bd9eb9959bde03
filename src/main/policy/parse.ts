// From the text of a policy file to a policy. Proxies load this, so it must stay light.
import type { PolicyProblem } from '../../shared/policies.ts'
import { readDefinition, type Definition } from './definition.ts'
import { policyOf } from './evaluator.ts'
import type { Finding } from './fields.ts'
import type { Policy } from './model.ts'
import { readTree, normalised } from './yaml-tree.ts'

function located(text: string, findings: Finding[]): PolicyProblem[] {
  if (findings.length === 0) return []
  const lineStarts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)]
  const positionOf = (offset: number) => {
    const line = lineStarts.findLastIndex((start) => start <= offset)
    return { line: line + 1, column: offset - (lineStarts[line] ?? 0) + 1 }
  }
  return findings.map(({ severity, message, start, end }) => {
    const { line, column } = positionOf(start)
    // Only the first line of a map or list is marked, and an empty place is one character wide.
    const width = text.slice(start, end).search(/[\r\n]|$/)
    return { severity, message, line, column, endLine: line, endColumn: column + Math.max(1, width) }
  })
}

/** There is no definition if any problem is an error. */
export function parseDefinition(text: string): {
  definition: Definition | undefined
  problems: PolicyProblem[]
} {
  const source = normalised(text)
  const { root, faults } = readTree(source)
  const findings = faults.map((fault): Finding => ({ ...fault, severity: 'error' }))
  const definition = faults.length === 0 ? readDefinition(root, findings) : undefined
  const isValid = findings.every(({ severity }) => severity !== 'error')
  return { definition: isValid ? definition : undefined, problems: located(source, findings) }
}

/** There is no policy if any problem is an error. */
export function parsePolicy(text: string): { policy: Policy | undefined; problems: PolicyProblem[] } {
  const { definition, problems } = parseDefinition(text)
  return { policy: definition && policyOf(definition), problems }
}

export const describeProblems = (file: string, problems: PolicyProblem[]): string =>
  problems
    .map(
      ({ severity, line, column, message }) =>
        `${file}:${line}:${column}: ${severity === 'warning' ? 'warning: ' : ''}${message.replaceAll(/\p{Cc}/gu, ' ')}`,
    )
    .join('\n')
