// Sluice may be running from a place that is about to vanish. The launcher must name one that stays.
import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { cp, mkdtemp, readdir, rename, rm } from 'node:fs/promises'
import { basename, dirname, join, sep } from 'node:path'
import { promisify } from 'node:util'
import { makeFolder } from '../system/files.ts'
import type { Target } from './targets.ts'

/** Each matches the folder that holds all that Sluice needs. */
const TEMPORARY = [
  /^.*\/(?:\.mount_|appimage_extracted_)[^/]+(?=\/)/,
  /^.*\/AppTranslocation\/.*?\.app(?=\/)/,
  /^\/Volumes\/[^/]+\/[^/]+\.app(?=\/)/,
  // The caches of npx, pnpm dlx and bunx.
  /^.*[\\/](?:_npx[\\/]|pnpm(?:-cache)?[\\/]dlx[\\/]|bunx-).+?(?=[\\/]node_modules[\\/])/,
]

export const temporaryFolderOf = (entry: string): string | undefined =>
  TEMPORARY.map((pattern) => pattern.exec(entry)?.[0]).find(Boolean)

/** A version manager's link lasts as long as one shell. Homebrew and Snap delete a version at the next upgrade. */
export function stableRuntime(runtime: string): string {
  const real = realpathSync(runtime)
  const lasting = real
    .replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/')
    .replace(/^\/snap\/([^/]+)\/[^/]+\//, '/snap/$1/current/')
  return existsSync(lasting) ? lasting : real
}

const run = promisify(execFile)

// Electron's own fs takes app.asar for a folder, so the system's tools handle a desktop app. None is copied on Windows.
const copy = (from: string, to: string) =>
  process.platform === 'win32' ? cp(from, to, { recursive: true }) : run('cp', ['-RP', from, to])
const remove = (folder: string) =>
  process.platform === 'win32' ? rm(folder, { recursive: true, force: true }) : run('rm', ['-rf', folder])

/** A copy is whole or absent. */
async function copyOnce(source: string, folder: string, name: string): Promise<void> {
  makeFolder(dirname(folder))
  const draft = await mkdtemp(`${folder}.draft-`)
  try {
    await copy(source, join(draft, name))
    await rename(draft, folder)
  } catch (error) {
    // Another Sluice may have finished the same copy first.
    if (!existsSync(folder)) throw error
  } finally {
    await remove(draft)
  }
}

/** The copies that the launcher named until now stay, because wrappers may still be running from them. */
async function removeOldCopies(kept: string, known: Target[]): Promise<void> {
  for (const name of await readdir(dirname(kept))) {
    const folder = join(dirname(kept), name)
    const isInUse = folder.startsWith(kept) || known.some(({ entry }) => entry.startsWith(folder + sep))
    if (!isInUse) await remove(folder).catch(() => {})
  }
}

/** `build` is a file that differs between builds of one version. */
export async function stableTarget(
  home: string,
  own: Target,
  build: string,
  known: Target[],
): Promise<Target> {
  const target = { ...own, runtime: stableRuntime(own.runtime) }
  const source = temporaryFolderOf(own.entry)
  if (!source) return target

  const digest = createHash('sha256').update(readFileSync(build)).digest('hex').slice(0, 8)
  const folder = join(home, 'installed', `${own.kind}-${own.version}-${digest}`)
  const name = source.endsWith('.app') ? basename(source) : 'sluice'
  const moved = (path: string) =>
    path.startsWith(source + sep) ? join(folder, name, path.slice(source.length)) : path
  if (!existsSync(moved(own.entry))) {
    if (existsSync(folder)) await remove(folder)
    await copyOnce(source, folder, name)
    await removeOldCopies(folder, known)
  }
  return { ...target, runtime: moved(target.runtime), entry: moved(own.entry) }
}
