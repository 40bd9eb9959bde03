// The policy files of the data folder, as the app reads and writes them.
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename } from 'node:path'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import type { PolicyFile, PolicyProblem, PolicyText } from '../../shared/policies.ts'
import { readTextFile, replaceFile } from '../system/files.ts'
import { policiesFolder, policyFile } from './files.ts'
import type { Policy } from './model.ts'
import { describeProblems, parsePolicy } from './parse.ts'

const errorsAmong = (problems: PolicyProblem[]) => problems.filter(({ severity }) => severity === 'error')

export function validPolicy(text: string): Policy {
  const { policy, problems } = parsePolicy(text)
  if (policy) return policy
  throw new UserError(`The policy has errors:\n${describeProblems('policy', errorsAmong(problems))}`, 'usage')
}

/** Undefined if there is no such file. */
export function readPolicyText(file: string): string | undefined {
  try {
    return readTextFile(file)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined
    throw new UserError(
      `Cannot read ${file}: ${codeOf(error) === 'EISDIR' ? 'it is a folder' : messageOf(error)}.`,
    )
  }
}

export function readPolicy(home: string, server: string | null): PolicyText {
  const file = policyFile(home, server)
  const text = readPolicyText(file)
  if (text === undefined) return { server, file, exists: false, errors: 0, text: '', stamp: '' }
  const stamp = createHash('sha256').update(text).digest('hex')
  return { server, file, exists: true, errors: errorsAmong(parsePolicy(text).problems).length, text, stamp }
}

export function savePolicy(home: string, server: string | null, text: string, stamp: string): PolicyText {
  validPolicy(text)
  const { file, exists, stamp: current } = readPolicy(home, server)
  if (current !== stamp)
    throw new UserError(`${file} has changed since it was opened. Load it again, then repeat the edit.`)
  // A link to a file that is kept elsewhere, as in a repository, stays a link.
  replaceFile(exists ? realpathSync(file) : file, text)
  return readPolicy(home, server)
}

/** Only files that a proxy would look for count. */
function serversWithFiles(home: string): string[] {
  const names = existsSync(policiesFolder(home)) ? readdirSync(policiesFolder(home)) : []
  return names.flatMap((name) => {
    const server = basename(name, '.yaml').replaceAll(/%([\dA-F]{2})/g, (_, code: string) =>
      String.fromCharCode(Number.parseInt(code, 16)),
    )
    return basename(policyFile(home, server)) === name ? server : []
  })
}

/** The one for all servers, then by name those of `servers` and of any other that has a file. */
export function listPolicies(home: string, servers: string[]): PolicyFile[] {
  const names = [...new Set([...servers, ...serversWithFiles(home)])].toSorted((a, b) =>
    a.localeCompare(b, 'en'),
  )
  return [null, ...names].map((server) => {
    const file = policyFile(home, server)
    try {
      const { exists, errors } = readPolicy(home, server)
      return { server, file, exists, errors }
    } catch {
      // Opening it says why it cannot be read.
      return { server, file, exists: true, errors: 1 }
    }
  })
}
