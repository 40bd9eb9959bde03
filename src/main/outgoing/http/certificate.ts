// Certificates for the hosts that mockttp cannot name: addresses, and names with an underscore.
import { createPrivateKey, KeyObject, randomBytes, subtle } from 'node:crypto'
import { isIP } from 'node:net'
import { createSecureContext, type SecureContext } from 'node:tls'
import * as x509 from '@peculiar/x509'
import type { Authority } from './authority.ts'

const DAY_MS = 86_400_000
const SIGNING = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }

export const needsOwnCertificate = (host: string): boolean => isIP(host) !== 0 || host.includes('_')

export async function contextFor(hosts: string[], authority: Authority): Promise<SecureContext> {
  const issuer = new x509.X509Certificate(authority.cert)
  const signer = createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' })
  const keys = await subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign', 'verify'])
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `1${randomBytes(16).toString('hex').slice(1)}`,
    subject: 'O=Sluice',
    issuer: issuer.subject,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 44 * DAY_MS),
    signingAlgorithm: SIGNING,
    publicKey: keys.publicKey,
    signingKey: await subtle.importKey('pkcs8', signer, SIGNING, false, ['sign']),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value })),
      ),
      await x509.AuthorityKeyIdentifierExtension.create(issuer),
    ],
  })
  return createSecureContext({
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }),
    cert: certificate.toString('pem'),
  })
}
