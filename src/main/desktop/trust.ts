// What the window may load, open and ask for.
import { join, sep } from 'node:path'

/** Compared by parts, because a URL of our own scheme has no origin outside Chromium. */
export function isOnPage(url: string, pageUrl: string): boolean {
  const [asked, page] = [URL.parse(url), new URL(pageUrl)]
  return asked?.protocol === page.protocol && asked.host === page.host
}

export const isWebLink = (url: string): boolean =>
  ['http:', 'https:'].includes(URL.parse(url)?.protocol ?? '')

export const isPermitted = (permission: string, asker: string, pageUrl: string): boolean =>
  permission === 'clipboard-sanitized-write' && isOnPage(asker, pageUrl)

/** The file of `folder` that a URL's path names, and never one outside it. */
export function fileAt(folder: string, pathname: string): string | undefined {
  try {
    const file = join(folder, pathname === '/' ? 'index.html' : decodeURIComponent(pathname))
    return file.startsWith(folder + sep) ? file : undefined
  } catch {
    return undefined
  }
}
