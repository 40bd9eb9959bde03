// "Always allow" and "always deny": the rule that a decision leaves behind.
import { existsSync } from 'node:fs'
import { hostname } from 'node:os'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Decision, Hold } from '../../shared/holds.ts'
import { withToolAllowed, withToolDenied } from '../policy/edit.ts'
import { policyFile } from '../policy/files.ts'
import { editTextFile } from '../system/edit-file.ts'
import type { InterceptSettings } from './intercept-settings.ts'

/** Throws if the rule cannot be written. Gives what takes it back. */
export function writeRule(
  home: string,
  intercept: InterceptSettings,
  hold: Hold,
  decision: Decision,
): () => void {
  const { tool, ruleFile, config, rule } = hold
  if (tool === null || hold.method !== 'tools/call')
    throw new UserError('A rule can only be about a tool.', 'usage')
  if (hold.host !== hostname())
    throw new UserError(`This call waits on ${hold.host}, whose rules cannot be changed from here.`, 'usage')
  const edit = (file: string, change: (text: string) => string) => {
    try {
      if ((file === ruleFile || file === config) && !existsSync(file)) throw new Error('it is gone')
      return editTextFile(file, change)
    } catch (error) {
      throw new UserError(`The call still waits, since ${file} could not be changed: ${messageOf(error)}`)
    }
  }
  if (decision.verdict === 'deny')
    return edit(config ?? policyFile(home, hold.server), (text) =>
      withToolDenied(text, tool, decision.reason?.trim() || undefined),
    )
  if (hold.price !== null)
    throw new UserError(
      'This call waits because of its price. Raise "approve_above" in the policy instead.',
      'usage',
    )
  if (ruleFile === null) return intercept.exempt(hold.server, tool)
  return edit(ruleFile, (text) => withToolAllowed(text, tool, rule))
}
