//! A screen that is driven through Linux's kernel mode setting.
