-- These are read before any owner is known, so none has an `owner` column.

-- The owners and admins of the `home` organization, which is the first, are the operators.
CREATE TABLE organizations (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    home INTEGER NOT NULL
);

-- A user is suspended, never deleted, since a workspace that has had an account stays closed.
CREATE TABLE users (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    organization TEXT NOT NULL,
    role TEXT NOT NULL,
    suspended INTEGER NOT NULL,
    password_hash TEXT NOT NULL
);

CREATE TABLE invitations (
    id TEXT PRIMARY KEY,
    email TEXT NOT NULL,
    organization TEXT NOT NULL,
    role TEXT NOT NULL,
    inviter TEXT NOT NULL,
    expires_at DOUBLE PRECISION NOT NULL,
    token_hash TEXT NOT NULL UNIQUE
);

CREATE TABLE sign_ins (
    id TEXT PRIMARY KEY,
    user_id TEXT NOT NULL,
    browser TEXT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL,
    token_hash TEXT NOT NULL UNIQUE
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);

-- Recent tries at a password. A subject is the hash of an email or of a client's address.
CREATE TABLE password_tries (
    subject TEXT NOT NULL,
    tried_at DOUBLE PRECISION NOT NULL
);
CREATE INDEX password_tries_by_subject ON password_tries (subject);
