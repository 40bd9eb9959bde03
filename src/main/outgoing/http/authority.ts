// The private certificate authority, which only the programs that Sluice starts are told to trust.
import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { replaceFile } from '../../system/files.ts'

/** No run is likely to last longer. */
const RENEWED_BEFORE_MS = 90 * 86_400_000

export interface Authority {
  key: string
  cert: string
}

export const authorityFile = (home: string): string => join(home, 'outgoing', 'authority.pem')

function usableIn(file: string, now: number): Authority | undefined {
  try {
    // A key that others could read is no longer private.
    if (process.platform !== 'win32' && statSync(file).mode & 0o077) return undefined
    const text = readFileSync(file, 'utf8')
    const [key, cert] = [createPrivateKey(text), new X509Certificate(text)]
    const isCurrent = Date.parse(cert.validFrom) < now && now + RENEWED_BEFORE_MS < Date.parse(cert.validTo)
    if (!isCurrent || !cert.checkPrivateKey(key)) return undefined
    return { key: key.export({ type: 'pkcs8', format: 'pem' }).toString(), cert: cert.toString() }
  } catch {
    return undefined
  }
}

/**
 * Processes that start at once need no lock. Key and certificate are one file, and each process gives its program
 * the authority that it holds, whichever is saved last.
 */
export async function authorityOf(home: string, now = Date.now()): Promise<Authority> {
  const file = authorityFile(home)
  const saved = usableIn(file, now)
  if (saved) return saved
  const { generateCACertificate } = await import('mockttp/dist/util/certificates')
  const commonName = `Sluice private CA ${randomBytes(4).toString('hex')}`
  const made = await generateCACertificate({ subject: { commonName, organizationName: 'Sluice' } })
  const first = usableIn(file, now)
  if (first) return first
  const cert = new X509Certificate(made.cert).toString()
  replaceFile(file, made.key + cert)
  return { key: made.key, cert }
}
