// Redis's own passwords, which are removed before anybody hears of a call.
import { errorIn } from '../../../shared/outgoing/labels.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { bufferFrom } from '../bytes.ts'
import { cleaned, type Call, type Cleaner } from './cleaning.ts'
import { keyword, verbOf, withStrings, type Command } from './values.ts'

const SECRET_SETTING = /(?:PASS|PASSWORD|AUTH|SECRET)$/
const PASSWORD_RULE = /^[<>#!]/
const PASSWORD_HASH = /\b[\da-f]{64}\b/g

function isPassword(verb: string, command: Command, at: number): boolean {
  const before = (steps: number) => keyword(command[at - steps])
  switch (verb) {
    case 'AUTH':
      return at > 0
    case 'HELLO':
      return at > 1
    case 'MIGRATE':
      return before(1) === 'AUTH' || before(1) === 'AUTH2' || before(2) === 'AUTH2'
    case 'ACL SETUSER':
      return at > 1 && PASSWORD_RULE.test(bufferFrom(command[at] ?? '').toString('latin1', 0, 1))
    case 'CONFIG SET':
    case 'SENTINEL SET':
    case 'SENTINEL CONFIG':
      return SECRET_SETTING.test(before(1))
    default:
      return false
  }
}

const PASSWORDS: Cleaner = {
  command(command) {
    const verb = verbOf(command)
    return command.map((word, at) => (isPassword(verb, command, at) ? REDACTED : word))
  },
  reply(reply, command) {
    const verb = verbOf(command)
    const error = errorIn(reply)
    if (error !== undefined)
      // An error may quote the arguments, or only their start.
      return command.some((_, at) => isPassword(verb, command, at))
        ? { error: error.replace(/(['`]).*\1/s, `'${REDACTED}'`) }
        : reply
    if (verb === 'ACL GENPASS') return REDACTED
    if (verb === 'ACL LIST' || verb === 'ACL GETUSER')
      return withStrings(reply, (text) =>
        typeof text === 'string' ? text.replaceAll(PASSWORD_HASH, REDACTED) : text,
      )
    if (verb === 'CONFIG GET' || verb === 'SENTINEL CONFIG')
      return withStrings(reply, (text, name) =>
        text !== '' && SECRET_SETTING.test(keyword(name)) ? REDACTED : text,
      )
    return reply
  },
}

export const withoutPasswords = (call: Call): Call => cleaned(call, PASSWORDS)
