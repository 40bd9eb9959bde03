// Writes a person's lasting decision about a tool into the text of a policy.
import { UserError } from '../../shared/errors.ts'
import type { Definition } from './definition.ts'
import { SPEND_RULE } from './evaluator.ts'
import { quoted } from './fields.ts'
import { describeProblems, parseDefinition } from './parse.ts'
import { EVERY_TOOL, type Rule } from './rules.ts'
import { withItem, withoutItem } from './yaml-edit.ts'
import { readTree, normalised } from './yaml-tree.ts'

function definitionOf(text: string): Definition {
  const { definition, problems } = parseDefinition(text)
  if (definition) return definition
  throw new UserError(
    `The policy has errors, so it was not changed:\n${describeProblems('policy', problems)}`,
  )
}

function edited(
  text: string,
  tool: string,
  edit: (text: string, tools: Definition['tools']) => string,
): string {
  if (tool === EVERY_TOOL) throw new UserError('A tool called "*" cannot have rules of its own.')
  const source = normalised(text)
  const { root, faults } = readTree(source)
  const isBlank = faults.length === 0 && root.kind === 'null'
  const start = isBlank ? `${source}${/(^|\n)$/.test(source) ? '' : '\n'}version: "1"\n` : source
  const result = edit(start, definitionOf(start).tools)
  definitionOf(result)
  return result === start ? text : text.slice(0, text.length - source.length) + result
}

/** Frees a tool from the approval rules called `rule`. Nothing changes if no rule asks about it any more. */
export const withToolAllowed = (text: string, tool: string, rule: string): string =>
  edited(text, tool, (start, tools) => {
    if (rule === SPEND_RULE)
      throw new UserError("This call waits because of its price. Change the policy's approve_above instead.")
    const asks = ({ action, except }: Rule) => action === 'require_approval' && !except.has(tool)
    const [own, common] = [tools.get(tool) ?? [], tools.get(EVERY_TOOL) ?? []]
    const placesIn = (rules: Rule[]) =>
      rules.flatMap((each, index) => (asks(each) && each.name === rule ? index : []))

    let result = start
    for (const index of placesIn(own).toReversed())
      result = withoutItem(result, ['tools', tool, 'rules'], index)
    for (const index of placesIn(common))
      result = withItem(result, ['tools', EVERY_TOOL, 'rules', index, 'except'], tool)
    if (result === start && [...own, ...common].some(asks))
      throw new UserError(`The policy no longer has an approval rule ${quoted(rule)} for ${quoted(tool)}.`)
    return result
  })

/** Nothing changes if the tool has a rule that refuses every call. */
export const withToolDenied = (text: string, tool: string, reason?: string): string =>
  edited(text, tool, (start, tools) => {
    if (tools.get(tool)?.some(({ action, when }) => action === 'deny' && when.length === 0)) return start
    const rule = { name: 'always deny', action: 'deny', ...(reason ? { on_deny: reason } : {}) }
    return withItem(start, ['tools', tool, 'rules'], rule)
  })

/** Nothing changes if the tool has a rule of its own that holds every call. */
export const withToolHeld = (text: string, tool: string): string =>
  edited(text, tool, (start, tools) =>
    tools.get(tool)?.some(({ action, when }) => action === 'require_approval' && when.length === 0)
      ? start
      : withItem(start, ['tools', tool, 'rules'], { name: 'ask first', action: 'require_approval' }),
  )
