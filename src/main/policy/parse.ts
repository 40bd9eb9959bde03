// From the text of a policy file to a policy. Proxies load this, so it must stay light.
import type { PolicyProblem } from '../../shared/policies.ts'
import { readDefinition, type Definition } from './definition.ts'
import { policyOf } from './evaluator.ts'
import type { Finding } from './fields.ts'
import { located } from './located.ts'
import type { Policy } from './model.ts'
import { readTree, normalised } from './yaml-tree.ts'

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

export { describeProblems } from './located.ts'
