// What the desktop app keeps for itself, beside Chromium's files. All of it can be lost without harm.
import { createHash } from 'node:crypto'
import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../shared/errors.ts'
import { makeFolder, replaceFile } from '../system/files.ts'
import { readJsonFile } from '../system/json-file.ts'
import { fileLog } from '../system/log-file.ts'

/** The same for every spelling of one data folder. */
export function idOfFolder(home: string): string {
  let real = home
  try {
    makeFolder(home)
    real = realpathSync.native(home)
  } catch {
    // The window will say what is wrong with the folder.
  }
  return createHash('sha256').update(real).digest('hex').slice(0, 12)
}

const size = z.int32().positive()
const memory = z.object({
  bounds: z.object({ x: z.int32(), y: z.int32(), width: size, height: size }).optional().catch(undefined),
  isMaximized: z.boolean().catch(false),
  hasExplainedTray: z.boolean().catch(false),
  loginPath: z.string().catch(''),
})
export type Memory = z.output<typeof memory>

export class Profile {
  readonly #file: string
  memory: Memory

  constructor(folder: string) {
    this.#file = join(folder, 'desktop.json')
    try {
      this.memory = memory.parse(readJsonFile(this.#file))
    } catch {
      this.memory = memory.parse({})
    }
  }

  remember(changes: Partial<Memory>): void {
    this.memory = { ...this.memory, ...changes }
    try {
      replaceFile(this.#file, JSON.stringify(this.memory))
    } catch (error) {
      fileLog.warn(`Could not write ${this.#file}: ${messageOf(error)}`)
    }
  }
}
