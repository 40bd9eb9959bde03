// The launcher is the command that client configs name: a script at a fixed path, which starts Sluice wherever it is.
import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf, UserError } from '../../shared/errors.ts'
import { replaceFile } from '../system/files.ts'
import { FILE_MODE, launcherFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { VERSION } from '../system/version.ts'
import { batchScript } from './batch-script.ts'
import { shellScript } from './shell-script.ts'
import { stableTarget } from './stable-paths.ts'
import { readTargets, targetsFile, withTarget, type Target } from './targets.ts'

const SCRIPT_MODE = 0o700
const IS_WINDOWS = process.platform === 'win32'

function writeIfChanged(file: string, content: string, mode: number): void {
  const stats = statSync(file, { throwIfNoEntry: false })
  const isUsable = stats && (IS_WINDOWS || (stats.mode & mode) === mode)
  if (!isUsable || readFileSync(file, 'utf8') !== content) replaceFile(file, content, mode)
}

/** `build` is a file that differs between builds of one version. */
export async function writeLauncher(home: string, own: Target, build: string): Promise<string> {
  const file = launcherFile(home)
  try {
    const stable = await stableTarget(home, own, build, readTargets(home))
    const targets = withTarget(readTargets(home), stable)
    writeIfChanged(file, (IS_WINDOWS ? batchScript : shellScript)(home, targets), SCRIPT_MODE)
    writeIfChanged(targetsFile(home), JSON.stringify(targets, null, 2) + '\n', FILE_MODE)
    return file
  } catch (error) {
    throw new UserError(`Cannot write the launcher ${file}: ${messageOf(error)}`)
  }
}

let previous: Promise<unknown> = Promise.resolve()

/** Writes or repairs the launcher, and gives its path. Calls take turns, so that none repeats a copy in progress. */
export function ensureLauncher(home: string, installation: Installation): Promise<string> {
  const own: Target = {
    kind: process.versions.electron ? 'desktop' : 'npm',
    version: VERSION,
    runtime: process.execPath,
    entry: installation.launcher,
  }
  const written = previous.then(() => writeLauncher(resolve(home), own, installation.cli))
  previous = written.catch(() => {})
  return written
}
