// Which servers have their outgoing calls recorded without `--outgoing`. Each start of a server reads this.
import { messageOf, UserError } from '../../shared/errors.ts'
import { isObject, type JsonObject } from '../../shared/json-text.ts'
import type { OutgoingSwitch } from '../../shared/outgoing/api.ts'
import { replaceFile } from '../system/files.ts'
import { outgoingFile } from '../system/home.ts'
import { readJsonFile } from '../system/json-file.ts'

const FORMAT = 1

function readServers(file: string): JsonObject {
  const stored = readJsonFile(file)
  const { format = FORMAT, servers = {} } = isObject(stored) ? stored : { servers: null }
  if (typeof format === 'number' && format > FORMAT)
    throw new Error('a newer Sluice wrote it, so upgrade this one')
  if (format !== FORMAT) throw new Error(`"format" must be the number ${FORMAT}`)
  if (!isObject(servers)) throw new Error('it must hold an object with "servers"')
  return servers
}

// Checked by hand, because a wrapper cannot afford to load a validator.
export function readSwitch(home: string, server: string): OutgoingSwitch {
  const file = outgoingFile(home)
  try {
    const servers = readServers(file)
    const entry = Object.hasOwn(servers, server) ? servers[server] : {}
    const { enabled = false, tcp = [] } = isObject(entry) ? entry : { enabled: null }
    if (typeof enabled === 'boolean' && Array.isArray(tcp) && tcp.every((spec) => typeof spec === 'string'))
      return { enabled, tcp }
    throw new Error(`"${server}" must have "enabled" as true or false, and "tcp" as a list of strings`)
  } catch (error) {
    throw new UserError(`${file} cannot be used: ${messageOf(error)}.`)
  }
}

export function writeSwitch(home: string, server: string, { enabled, tcp }: OutgoingSwitch): void {
  const file = outgoingFile(home)
  try {
    const entry = enabled || tcp.length > 0 ? { enabled, tcp } : undefined
    const servers = { ...readServers(file), [server]: entry }
    replaceFile(file, JSON.stringify({ format: FORMAT, servers }, null, 2) + '\n')
  } catch (error) {
    throw new UserError(`${file} was left as it is: ${messageOf(error)}.`)
  }
}
